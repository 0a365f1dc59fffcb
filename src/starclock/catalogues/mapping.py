"""Which of a table's columns holds each field, and in which unit."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from starclock.catalogues.filters import Test
from starclock.catalogues.request import Request
from starclock.catalogues.sources.base import find_column, name_key, split_unit
from starclock.catalogues.units import bare, size_in, size_of
from starclock.errors import StarclockError
from starclock.support.intake import ColumnSet, Measurement

LIMIT_WORD = "((u|up|upper)?_?lim(it)?|ul)"


class Mapping:
    """A request's fields among the columns of `units`, as the table spells them."""

    def __init__(self, request: Request, units: dict[str, str], *joined: Collection[str]) -> None:
        """`joined` has the columns that each join supplies."""
        self.request, self._columns = request, list(units)
        self._check_names()
        self.fields = self._find_fields()
        self.sets = list(filter(None, map(self._spell_set, request.column_sets())))
        self.units: dict[str, str] = {}
        """Of each column of the measurement or its errors."""
        if measurement := request.intake.measurement:
            if not self.sets:
                wanted = [each.value for each in request.column_sets() if not each.stands_in]
                raise _missing(measurement.field.name, wanted, self._columns)
            for each in self.sets:
                self.units |= {} if each.stands_in else _units_of(each, measurement, units, joined)
        self.sizes = {c: size_of(u, measurement) for c, u in self.units.items() if measurement}
        """The size of each column's unit in its field's, where that is known."""
        for name, column in self.fields.items():
            own = request.fields[name].unit or "1" * (name == "p_member")
            if own and column not in self.sizes:
                self.sizes[column] = size_in(declared_unit(column, units), own)

        quality = [Test.parse(text) for text in request.preset.quality]
        self.untested = [t.column for t in quality if not find_column(t.columns, units)]
        """The preset's quality flags that the table lacks."""
        by_status = {
            "filtered": list(map(Test.parse, request.settings.keep)),
            "bad_quality": [test for test in quality if test.column not in self.untested],
        }
        self.tests = {
            status: [t._replace(column=self._spell(t.columns, "keep")) for t in tests]
            for status, tests in by_status.items()
        }
        self.carried = {name: self._spell([name], "carry") for name in request.settings.carry}

    @property
    def columns(self) -> list[str]:
        """Every column that is read."""
        return list(dict.fromkeys(column for _, column in self.uses()))

    def uses(self) -> list[tuple[str, str]]:
        """Each use of a column, and the column."""
        uses = list(self.fields.items())
        if measurement := self.request.intake.measurement:
            for each in self.sets:
                value, error, limit = measurement.held_by(each).names
                named = zip((value, error, f"{error}_upper", limit), each[:4], strict=True)
                uses += [(use, column) for use, column in named if column]
        uses += [(status, test.column) for status, tests in self.tests.items() for test in tests]
        return uses + [("carry", column) for column in self.carried.values()]

    def _check_names(self) -> None:
        """A column that the user named must exist, and its field too."""
        settings, preset, intake, _, foreign, *_ = self.request
        known = dict.fromkeys([*self.request.fields, *intake.names])
        for field in preset.columns.keys() & (known.keys() - self.request.fields):
            raise StarclockError(f"{settings.preset}: {field} belongs under measurements")
        for field, name in [*settings.columns.items(), ("group", settings.group_by)]:
            if field not in known and field not in foreign:
                raise StarclockError(f"columns.{field} is not a field; use {', '.join(known)}")
            if name and field in known and not find_column([name], self._columns):
                raise _missing(field, [name], self._columns)
        if "colour" in known and settings.columns.get("colour") and not settings.colour:
            raise StarclockError("say which colour it is with colour: bp_rp, g_rp, b_v or v_ks")

    def _find_fields(self) -> dict[str, str]:
        request, found = self.request, dict[str, str]()
        for name, field in request.fields.items():
            candidates = request.candidates(name)
            if (parent := field.error_of) and name not in request.settings.columns:
                stems = [split_unit(found.get(parent, parent))[0], parent]
                candidates += [form.format(s) for s in stems for form in ("e_{}", "{}_err")]
            if column := find_column(candidates, self._columns):
                found[name] = column
        needed = [field for field in request.intake.fields if field.required]
        if request.settings.colour and "colour" in request.fields:
            needed.insert(0, request.fields["colour"])
        for field in needed:
            is_derived = field.derived_from and found.keys() >= set(field.derived_from)
            if field.name not in found and not is_derived:
                raise _missing(field.name, request.candidates(field.name), self._columns)
        return found

    def _spell_set(self, option: ColumnSet) -> ColumnSet | None:
        """`option` as the table spells it. Its error and flag are found by the usual affixes."""
        value = find_column([option.value], self._columns)
        measurement = self.request.intake.measurement
        if not (value and measurement):
            return None
        (_, error, limit), stem = measurement.held_by(option).names, split_unit(value)[0]

        def find(field: str, *usual: str | None) -> str | None:
            named = self.request.settings.columns
            return find_column([named[field]] if field in named else [*usual, field], self._columns)

        upper = None if error in self.request.settings.columns else option.upper_error
        usual = f"{stem}_err", f"e_{stem}", f"e{stem}", f"{stem}_error", f"err_{stem}", f"{stem}err"
        errors = find(error, option.error, *usual), find_column([upper], self._columns)
        flag = find(limit, option.limit, f"{stem}_is_limit", f"l_{stem}", f"lim_{stem}")
        return ColumnSet(value, *errors, flag, option.is_corrected, option.stands_in)

    def likely_flags(self) -> list[str]:
        """Columns that may mark the measurement's limits, if it has no flag by a usual name."""
        measurement = self.request.intake.measurement
        if (
            not measurement
            or self.sets[0].limit
            or measurement.held_by(self.sets[0]).names[2] in self.request.settings.columns
        ):
            return []
        stem = re.escape(name_key(self.sets[0].value))
        mark = f"({LIMIT_WORD}|l|f|flag|is_{LIMIT_WORD})"
        pattern = f"{stem}_?{mark}(_?flag)?|{mark}_?{stem}|(is_)?{LIMIT_WORD}(_?flag)?"
        used = self.columns
        return [c for c in self._columns if re.fullmatch(pattern, name_key(c)) and c not in used]

    def _spell(self, names: list[str], key: str) -> str:
        if found := find_column(names, self._columns):
            return found
        raise StarclockError(f"no column {names[0]}, which is named under {key}")


def declared_unit(column: str, units: dict[str, str]) -> str:
    """The file's unit for a column, or else the one in brackets after its name."""
    return bare(units[column]) or bare(split_unit(column)[1])


def _units_of(
    columns: ColumnSet, measurement: Measurement, units: dict[str, str], joined: tuple
) -> dict[str, str]:
    """An error with no unit of its own has that of its value, if the two are in one table."""

    def size(unit: str) -> float | None:
        return size_of(unit, measurement)

    def own_unit(name: str) -> str:
        unit = declared_unit(name, units)
        return unit if bare(units[name]) or size(unit) else ""  # not so in `EW (6708)`

    of_value = own_unit(value := columns.value)
    found = {value: measurement.unit or of_value or measurement.default_unit}
    for name in filter(None, columns[1:3]):
        unit, is_apart = own_unit(name), any((name in t) != (value in t) for t in joined)
        if is_apart and not (unit or measurement.unit) and size(found[value]) != 1:
            raise StarclockError(
                f"{value} is in {found[value]}, and its error {name}, from another table, has no "
                f"unit; give it one, or set {measurement.field.name}_unit for both"
            )
        found[name] = unit if unit and size(unit) != size(of_value) else found[value]
    for name, unit in found.items():
        if not size_of(unit, measurement):
            raise StarclockError(
                f"column {name} has the unit {unit}, which is not one of "
                f"{measurement.field.name}; set {measurement.field.name}_unit"
            )
    return found


def _missing(field: str, candidates: list[str], columns: list[str]) -> StarclockError:
    by_key = {name_key(column): column for column in columns}
    close = get_close_matches(name_key([*candidates, field][0]), by_key, 12, cutoff=0)
    listed = ", ".join(name[:30] for key, name in by_key.items() if key in close)
    return StarclockError(
        f"no column {' or '.join(dict.fromkeys(candidates))} for the field {field}; name it under "
        f"columns (--column {field}=NAME) or choose a preset. The table has {listed}"
        + (f" and {len(by_key) - len(close)} more" if len(by_key) > len(close) else "")
    )
