"""`starclock inspect`: what a file holds, how it would be read, and a config to paste."""

import re
from argparse import Namespace
from collections import Counter
from dataclasses import asdict, replace

import yaml

from starclock.catalogues import mapping
from starclock.catalogues.counts import counting, describe_counts
from starclock.catalogues.filters import Test
from starclock.catalogues.presets import bundled_presets, load_preset
from starclock.catalogues.reader import Reader
from starclock.catalogues.settings import ReadSettings, Wanted
from starclock.catalogues.sources import open_source, reading
from starclock.catalogues.sources.base import Span, find_column
from starclock.commands import options_of
from starclock.errors import StarclockError

_ROWS = 50_000
_LIKELY = {
    "id": r"^(c?name|object|source_?id|star|target)$",
    "teff": r"^t_?eff",
    "liew": r"^(ewc?_?\(?li|li_?ew|w_?670[78]|eqw_?li)",
}


def main(arguments: Namespace) -> None:
    """Print the file's tables and columns, the mapping, and a config."""
    path, settings = arguments.input, options_of(arguments).only(ReadSettings)
    with reading(str(path)):
        preset = load_preset(settings.preset)
        source = open_source(
            path, mapping.key_columns(settings, preset, Wanted()), settings.hdu, preset.hdu
        )
        print(path, *(f"  {line}" for line in source.describe()), sep="\n")
    width = max(map(len, source.units), default=0)
    print(
        "\nColumns",
        *(f"  {n:{width}}  {unit}".rstrip() for n, unit in source.units.items()),
        sep="\n",
    )

    guessed = {}
    if not settings.preset:
        settings = replace(settings, preset=_recognise(source.units))
    preset = load_preset(settings.preset)
    for field, pattern in _LIKELY.items():
        names = (
            [m.liew for m in preset.measurements]
            if field == "liew"
            else preset.columns.get(field, ())
        )
        likely = [name for name in source.units if re.search(pattern, name, re.IGNORECASE)]
        if (
            likely
            and field not in settings.columns
            and not find_column([*names, field], source.units)
        ):
            guessed[field] = likely[0]
    settings = replace(settings, columns=guessed | settings.columns)

    print("\nMapping" + (f" (preset {settings.preset})" if settings.preset else ""))
    try:
        reader = Reader(path, settings)
        for field, column in reader.mapping.describe():
            print(f"  {field:14} {column}{'  (a guess: check it)' if field in guessed else ''}")
        reader.check()
        counts: Counter[str] = Counter()
        list(counting(reader.batches(Span(0, _ROWS)), counts))
        print(f"\n{'The first ' if counts.total() == _ROWS else ''}{describe_counts(counts)}")
    except StarclockError as error:
        print(f"  This needs a change: {error}")

    defaults = asdict(ReadSettings())
    changed = {key: value for key, value in asdict(settings).items() if value != defaults[key]}
    name = re.sub(r"\W+", "_", path.name.split(".")[0]).strip("_") or "my_survey"
    config = {"catalogues": {name: {"path": str(path), **changed}}}
    print(f"\n# config.yaml\n{yaml.safe_dump(config, sort_keys=False, allow_unicode=True)}", end="")


def _recognise(units: dict[str, str]) -> str | None:
    """The preset whose id, temperature, quality flags and one more sign are among these columns."""
    for name in bundled_presets():
        preset = load_preset(name)
        flags = [(Test.parse(test).column,) for test in preset.quality]
        signs = [*(m.liew for m in preset.measurements), *preset.columns.get("gamma", ())]
        needed = [preset.columns.get("id", ()), preset.columns.get("teff", ()), *flags]
        if all(find_column(names, units) for names in [*needed, *([signs] if signs else [])]):
            return name
    return None
