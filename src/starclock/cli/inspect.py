"""`starclock inspect`: what a file holds, how it would be read, and a config to paste."""

import re
import shlex
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

import yaml

from starclock.cli.arguments import add_columns, add_options, keys_of, kinds_for
from starclock.clocks.registry import CLOCKS, clocks_for
from starclock.config import Options
from starclock.errors import StarclockError
lazy from starclock.catalogues.filters import Test
lazy from starclock.catalogues.opened import Opened
lazy from starclock.catalogues.presets import bundled_presets
lazy from starclock.catalogues.reader import Reader
lazy from starclock.catalogues.request import Request
lazy from starclock.catalogues.sources import reading
lazy from starclock.catalogues.sources.base import Span, find_column
lazy from starclock.catalogues.statuses import counting, describe_counts
lazy from starclock.pipeline.choice import survey
lazy from starclock.pipeline.requests import request_of

_ROWS = 50_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path)
    add_columns(parser)
    add_options(parser, kinds_for(), "preset", "hdu", "encoding", "liew_unit", "prot_unit")


def main(arguments: Namespace) -> None:
    """Print the file's tables and columns, the mapping, and a config."""
    path, keys = arguments.input, keys_of(arguments, kinds_for())
    source = Opened(path, *_requests(keys)).source
    with reading(str(path)):
        print(path, *(f"  {line}" for line in source.describe()), sep="\n")
    width = max(map(len, source.units), default=0)
    print("\nColumns", *(f"  {n:{width}}  {u}".rstrip() for n, u in source.units.items()), sep="\n")

    if preset := keys.get("preset") or _recognise(source.units):
        keys["preset"] = preset
    if guessed := {**_guess(request, source.units) for request in _requests(keys)}:
        keys["columns"] = guessed | keys.get("columns", {})
    options = Options.parse(keys | {"clocks": "all"}, product="ages")
    for name in survey(path, options)[1] or [options.clocks["ages"].name]:
        clock = CLOCKS[name]
        inputs = clock.inputs_of(clock.load(clock.model_name(options.by_clock[name])))
        print(f"\nMapping for {name}" + (f" (preset {preset})" if preset else ""))
        try:
            _show(Reader(path, request_of(clock, options.reading, inputs)), guessed)
        except StarclockError as error:
            print(f"  This needs a change: {error}")

    name = re.sub(r"\W+", "_", path.name.split(".")[0]).strip("_") or "my_survey"
    config = {"catalogues": {name: {"path": str(path), "clocks": "all", **keys}}}
    words = ["starclock", "ages", str(path), "-o", "ages.parquet", "--clocks", "all"]
    words += (*(f"--{k.replace('_', '-')}", v) for k, v in keys.items() if k != "columns")
    words += (*("--column", f"{f}={c or ''}") for f, c in keys.get("columns", {}).items())
    print(f"\nTo date it, run this, or `starclock run` with the config below.\n{shlex.join(words)}")
    print(f"\n# config.yaml\n{yaml.safe_dump(config, sort_keys=False, allow_unicode=True)}", end="")


def _show(reader: Reader, guessed: dict[str, str]) -> None:
    (mapping,) = reader.mappings.values()
    for field, column in mapping.uses():
        unit = f" [{mapping.units[column]}]" if column in mapping.units else ""
        print(f"  {field:14} {column}{unit}{'  (a guess: check it)' * (field in guessed)}")
    reader.check()
    counts: Counter[str] = Counter()
    list(counting(reader.batches(Span(0, _ROWS)), counts))
    print(f"{'The first ' if counts.total() == _ROWS else ''}{describe_counts(counts)}")


def _requests(keys: dict) -> list[Request]:
    """Each clock's."""
    how = Options.parse(keys, product="ages").reading
    return [request_of(clock, how) for clock in clocks_for("ages")]


def _guess(request: Request, units: dict[str, str]) -> dict[str, str]:
    """The likely column of each field that has none."""
    wanted = [(field, request.candidates(name)) for name, field in request.fields.items()]
    if measurement := request.intake.measurement:
        names = [
            *(each.value for each in request.column_sets() if not each.stands_in),
            measurement.field.name,
        ]
        wanted.append((measurement.field, names))
    return {
        field.name: column
        for field, names in wanted
        if field.likely and not find_column(names, units)
        for column in reversed(units)
        if re.search(field.likely, column, re.IGNORECASE)
    }


def _recognise(units: dict[str, str]) -> str | None:
    """The preset whose id, temperature and one more sign are among these columns."""
    for name in bundled_presets():
        _, preset, intake, *_ = _requests({"preset": name})[0]
        flags = [name for test in preset.quality for name in Test.parse(test).columns]
        sets = intake.measurement.sets if intake.measurement else ()
        signs = [*(each.value for each in sets), *preset.columns.get("gamma", ())]
        needed = [preset.columns.get("id", ()), preset.columns.get("teff", ()), signs or flags]
        if all(find_column(names, units) for names in needed):
            return name
    return None
