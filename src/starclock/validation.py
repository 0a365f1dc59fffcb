"""Checking settings against their dataclasses, with one-line messages."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import TypeAdapter, ValidationError

from starclock.errors import StarclockError

T = TypeVar("T")


def validate(kind: type[T], values: Any, where: str) -> T:
    """`values` as an instance of `kind`. `where` names their origin in the message."""
    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda problem: problem["type"] == "missing")
        raise StarclockError(f"{where}: {_describe(kind, problems[0])}") from None


def read_yaml(path: Path) -> Any:
    """The contents of a YAML file."""
    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise StarclockError(f"cannot read {path}: {' '.join(str(error).split())}") from None


def _describe(kind: type, problem: Mapping[str, Any]) -> str:
    parts = [str(part) for part in problem["loc"] if "[" not in str(part) and part != "str"]
    key = ".".join(parts)
    if problem["type"] == "unexpected_keyword_argument":
        close = get_close_matches(parts[-1].lower(), _keys(kind) - {parts[-1]}, n=1)
        return f"unknown key '{key}'" + (f"; did you mean '{close[0]}'?" if close else "")
    if problem["type"] == "missing":
        return f"the key '{key}' is missing"
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
    if problem["type"] == "tuple_type":
        return f"{key} should be a list, such as [{problem['input']}]"
    if problem["type"] == "invalid_key":
        return f"{key.rpartition('.')[0]}: unknown key (YAML reads on and off as true and false)"
    if problem["type"] in ("dataclass_type", "dict_type"):
        return f"{key or 'it'} should hold keys and values, not {problem['input']!r}"
    return f"{key}: {problem['msg'].removeprefix('Input ')}, not {problem['input']!r}"


def _keys(kind: Any) -> set[str]:
    """Every key at any depth below `kind`."""
    if is_dataclass(kind):
        return {key for f in fields(kind) for key in (f.name, *_keys(f.type))}
    return {key for argument in get_args(kind) for key in _keys(argument)}
