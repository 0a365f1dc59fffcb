"""Which of a table's columns holds each field, and in which unit."""

from dataclasses import dataclass
from difflib import get_close_matches

from starclock.catalogues.filters import Test
from starclock.catalogues.settings import Join, Measurement, Preset, ReadSettings, Wanted
from starclock.catalogues.sources.base import find_column, name_key, split_unit
from starclock.errors import StarclockError

_MEASURED: tuple[str, ...] = ("liew", "liew_err", "liew_is_limit")
_ALSO_KNOWN_AS: dict[str, tuple[str, ...]] = {
    "feh": ("[Fe/H]", "__Fe_H_", "fe_h"),
    "logg": ("log_g", "logg_seis"),
}
_ONLY_IF_MAPPED: tuple[str, ...] = ("gamma",)
"""A column called gamma is as often a velocity as Gaia-ESO's gravity index."""

_MILLIANGSTROMS = {
    1.0: ("ma", "må", "maa", "mangstrom", "milliangstrom", "0.1pm", "1e-13m", "10**-13m"),
    10.0: ("pm", "1e-12m"),
    1e3: ("a", "å", "aa", "angstrom", "angstroms", "0.1nm", "1e-10m", "10**-10m"),
    1e4: ("nm",),
}


def milliangstroms_in(unit: str) -> float | None:
    """The size of a unit of equivalent width in mÅ, or None if it is not one."""
    spelling = unit.strip("[]() ").replace(" ", "").casefold()
    return next((size for size, known in _MILLIANGSTROMS.items() if spelling in known), None)


@dataclass(frozen=True)
class Mapping:
    """Column names as the table spells them."""

    fields: dict[str, str]
    measurements: list[Measurement]
    liew_units: dict[str, str]
    """The unit of each column of equivalent widths or their errors."""

    tests: dict[str, list[Test]]
    """By the status of a row that fails one."""
    untested: list[str]
    """The preset's quality flags that the table lacks."""
    carried: dict[str, str]
    """The column of each name under `carry`."""

    @property
    def columns(self) -> list[str]:
        """Every column that is read."""
        return list(dict.fromkeys(column for _, column in self._uses()))

    def describe(self) -> list[tuple[str, str]]:
        """Each use of a column, and the column with its unit if it holds widths."""
        units = self.liew_units
        return [
            (use, f"{name} [{units[name]}]" if name in units else name)
            for use, name in self._uses()
        ]

    def _uses(self) -> list[tuple[str, str]]:
        measured = [
            (f, getattr(m, f)) for m in self.measurements for f in (*_MEASURED, "liew_err_upper")
        ]
        return [
            *self.fields.items(),
            *((field, column) for field, column in measured if column),
            *((reason, test.column) for reason, tests in self.tests.items() for test in tests),
            *(("carry", column) for column in self.carried.values()),
        ]


def join_key(join: Join, units: dict[str, str], settings: ReadSettings, preset: Preset) -> str:
    """The main table's column that a join matches."""
    names = [join.key] if join.key else _candidates("id", settings, preset)
    if found := find_column(names, units):
        return found
    raise StarclockError(f"no column {' or '.join(names)} to join on; name it as the join's key")


def key_columns(settings: ReadSettings, preset: Preset, wanted: Wanted) -> frozenset[str]:
    """`name_key`s of the columns that mark a table of stars."""
    fields = wanted.features or ("teff", *["colour"] * bool(settings.colour))
    names = [name for field in fields for name in _candidates(field, settings, preset)]
    if not wanted.features:
        names += [measurement.liew for measurement in _measurements(settings, preset)]
    return frozenset(map(name_key, names))


def resolve(
    units: dict[str, str], settings: ReadSettings, preset: Preset, wanted: Wanted
) -> Mapping:
    """Find each field among the columns of `units`. A column that the user named must exist."""
    columns, known = list(units), wanted.fields
    for field in settings.columns.keys() - known:
        raise StarclockError(f"columns.{field} is not a field; the fields are {', '.join(known)}")
    named = {field: name for field, name in settings.columns.items() if name}
    if settings.group_by:
        named["group"] = settings.group_by
    for field, name in named.items():
        if not find_column([name], columns):
            raise _missing(field, [name], columns)

    if "colour" in named and not settings.colour:
        raise StarclockError("say which colour it is with the key colour: bp_rp, g_rp, b_v or v_ks")

    fields: dict[str, str] = {}
    for field in known:
        candidates = [named[field]] if field in named else _candidates(field, settings, preset)
        if (
            field.removeprefix("e_") in wanted.features
            and field.startswith("e_")
            and field not in settings.columns
        ):
            stems = [split_unit(fields.get(field[2:], field[2:]))[0], field[2:]]
            candidates += [name for stem in stems for name in (f"e_{stem}", f"{stem}_err")]
        if field not in _MEASURED and (found := find_column(candidates, columns)):
            fields[field] = found
    required = [
        *wanted.required,
        *([] if wanted.features else ["colour" if settings.colour else "teff"]),
    ]
    for field in required:
        if field not in fields and not (field == "c_n" and {"c_fe", "n_fe"} <= fields.keys()):
            raise _missing(field, _candidates(field, settings, preset), columns)

    options = [] if wanted.features else _measurements(settings, preset)
    measurements = [m for option in options if (m := _spelled(option, settings, columns))]
    if options and not measurements:
        raise _missing("liew", [option.liew for option in options], columns)

    liew_units = {}
    for measurement in measurements:
        unit = "mA"
        for name in filter(
            None, (measurement.liew, measurement.liew_err, measurement.liew_err_upper)
        ):
            declared = units[name] or split_unit(name)[1]
            unit = declared if milliangstroms_in(declared) else unit
            liew_units[name] = settings.liew_unit or preset.liew_unit or unit
    if (
        settings.fe_blend
        and measurements
        and all(measurement.deblended for measurement in measurements)
    ):
        raise StarclockError(f"{measurements[0].liew} is already deblended; leave out fe_blend")

    def spelled(name: str, key: str) -> str:
        if found := find_column([name], columns):
            return found
        raise StarclockError(f"no column {name}, which is named under {key}")

    quality = [Test.parse(text) for text in preset.quality]
    untested = [test.column for test in quality if not find_column([test.column], columns)]
    by_status = {
        "filtered": map(Test.parse, settings.keep),
        "bad_quality": (test for test in quality if test.column not in untested),
    }
    tests = {
        reason: [test._replace(column=spelled(test.column, "keep")) for test in these]
        for reason, these in by_status.items()
    }
    carried = {name: spelled(name, "carry") for name in settings.carry}
    return Mapping(fields, measurements, liew_units, tests, untested, carried)


def _candidates(field: str, settings: ReadSettings, preset: Preset) -> list[str]:
    if field in settings.columns:
        return list(filter(None, [settings.columns[field]]))
    own = [] if field in _ONLY_IF_MAPPED else [field, *_ALSO_KNOWN_AS.get(field, ())]
    # A survey's TEFF_ERR is not the additional error that teff_err means.
    if field == "teff_err" and settings.preset:
        own = []
    if field in ("colour", "reddening"):
        own = [] if not settings.colour else [field, settings.colour] if field == "colour" else own
    return [*preset.columns.get(field, ()), *own]


def _measurements(settings: ReadSettings, preset: Preset) -> list[Measurement]:
    name = settings.columns.get("liew")
    if name is None:
        return list(preset.measurements) or [Measurement(liew="liew")]
    known = [m for m in preset.measurements if name_key(m.liew) == name_key(name)]
    return known or [Measurement(liew=name)]


def _spelled(option: Measurement, settings: ReadSettings, columns: list[str]) -> Measurement | None:
    """`option` as the table spells it. Its error and limit flag are found by the usual affixes."""
    liew = find_column([option.liew], columns)
    if liew is None:
        return None
    stem = split_unit(liew)[0]
    usual: dict[str, list[str | None]] = {
        "liew_err": [option.liew_err, f"{stem}_err", f"e_{stem}", f"e{stem}", f"{stem}_error"],
        "liew_is_limit": [option.liew_is_limit, f"{stem}_is_limit", f"l_{stem}", f"lim_{stem}"],
    }
    companions = {
        field: find_column(
            [settings.columns[field]] if field in settings.columns else [*names, field], columns
        )
        for field, names in usual.items()
    }
    upper = (
        None if "liew_err" in settings.columns else find_column([option.liew_err_upper], columns)
    )
    return Measurement(liew=liew, liew_err_upper=upper, deblended=option.deblended, **companions)


def _missing(field: str, candidates: list[str], columns: list[str]) -> StarclockError:
    by_key = {name_key(column): column for column in columns}
    close = get_close_matches(
        name_key(candidates[0] if candidates else field), by_key, 12, cutoff=0
    )
    listed = ", ".join(name[:30] for key, name in by_key.items() if key in close)
    return StarclockError(
        f"no column {' or '.join(dict.fromkeys(candidates))} for the field {field}; name it under "
        f"columns (--column {field}=NAME) or choose a preset. The table has {listed}"
        + (f" and {len(by_key) - len(close)} more" if len(by_key) > len(close) else "")
    )
