"""From users' keys and YAML files to settings, with one-line messages."""

__lazy_modules__ = ["pydantic", "yaml"]

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, cast, get_args

import yaml
from pydantic import TypeAdapter, ValidationError

from starclock.errors import StarclockError


@cache
def _adapter(kind: Any) -> Any:
    return TypeAdapter(kind)


def validate[T](kind: type[T], values: Any, where: str, *above: str) -> T:
    """`values` as an instance of `kind`. They stand in `where`, under the keys `above`."""
    try:
        return cast(T, _adapter(cast(Any, kind)).validate_python(values))
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] == "missing")
        raise StarclockError(f"{where}: {_describe([kind], problem, above)}") from None


def split(kinds: Iterable[type], values: Any, where: str, *above: str) -> dict[type, Any]:
    """Share one flat set of keys out among several `kinds` of settings, and `validate` each."""
    own = {kind: {field.name for field in fields(kind)} for kind in kinds}
    for key in validate(dict, values, where, *above):
        if not any(key in names for names in own.values()):
            problem = {"type": "unexpected_keyword_argument", "loc": [key]}
            raise StarclockError(f"{where}: {_describe(own, problem, above)}")
    return {
        kind: validate(kind, {k: v for k, v in values.items() if k in names}, where, *above)
        for kind, names in own.items()
    }


def read_yaml(path: Path) -> Any:
    """The contents of a YAML file."""
    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise StarclockError(f"cannot read {path}: {' '.join(str(error).split())}") from None


def _describe(kinds: Iterable[type], problem: Mapping[str, Any], above: tuple[str, ...]) -> str:
    inner = (str(part) for part in problem["loc"] if "[" not in str(part) and part != "str")
    key = ".".join(parts := [*above, *inner])
    match problem["type"]:
        case "unexpected_keyword_argument":
            close = get_close_matches(parts[-1].lower(), _keys(kinds) - {parts[-1]}, n=1)
            return f"unknown key '{key}'" + (f"; did you mean '{close[0]}'?" if close else "")
        case "missing":
            return f"the key '{key}' is missing"
        case "value_error":
            return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
        case "tuple_type":
            return f"{key} should be a list, such as [{problem['input']}]"
        case "invalid_key":
            return f"{key.rpartition('.')[0]}: unknown key (YAML reads on and off as booleans)"
        case "dataclass_type" | "dict_type":
            return f"{key or 'it'} should hold keys and values, not {problem['input']!r}"
    return f"{key}: {problem['msg'].removeprefix('Input ')}, not {problem['input']!r}"


def _keys(kinds: Iterable[Any]) -> set[str]:
    """Every key at any depth below `kinds`."""
    found = set()
    for kind in kinds:
        own = fields(kind) if is_dataclass(kind) else ()
        found |= {f.name for f in own} | _keys([*get_args(kind), *(f.type for f in own)])
    return found
