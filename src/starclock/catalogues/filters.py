"""Tests on a table's own columns, such as `SNR > 20`."""

import re
from operator import eq, ge, gt, le, lt, ne
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from starclock.catalogues import arrays, cells
from starclock.errors import StarclockError

_OPERATORS = {"==": eq, "!=": ne, "<=": le, ">=": ge, "=": eq, "<": lt, ">": gt}
_TEST = re.compile(rf"\s*(.+?)\s*({'|'.join(_OPERATORS)})\s*(.+?)\s*")
_HAS = re.compile(r"\s*(.+?)\s+(has)\s+(.+?)\s*")
_BETWEEN_FLAGS = r"|,;\s"


class Test(NamedTuple):
    """One comparison of a column with a number or a word, or a search of its list of flags."""

    column: str
    sign: str
    value: float | str
    mask: int = 0
    """If not 0, only these bits of the column are compared, as in `FLAGS & 12 == 0`."""
    is_negated: bool = False

    @property
    def columns(self) -> list[str]:
        """The names that the column may have, as in `SNR or SN > 20`; the first found wins."""
        return [self.column, *self.column.split(" or ")]

    @classmethod
    def parse(cls, text: str) -> Test:
        """The test that `text` spells."""
        if text.startswith("not "):
            test = cls.parse(text.removeprefix("not "))
            return test._replace(is_negated=not test.is_negated)
        match = _TEST.fullmatch(text) or _HAS.fullmatch(text)
        if not match or (re.search(r"[<>=]", match[3]) and match[3][0] not in "'\""):
            raise StarclockError(f"the test {text!r} should be one comparison, like `SNR > 20`")
        column, sign, value = match.groups()
        if sign == "has":
            return cls(column, sign, value)
        value = {"true": "1", "false": "0"}.get(value.lower(), value)
        if re.fullmatch(r"[+-]?(\d{1,15}(\.\d*)?|\.\d+)([eE][+-]?\d+)?", value):
            bits = re.fullmatch(r"(.+?)\s*&\s*(\d{1,18})", column)
            column, mask = (bits[1], int(bits[2])) if bits else (column, 0)
            return cls(column, sign, float(value), mask)
        if sign not in ("==", "=", "!="):
            raise StarclockError(f"the test {text!r} needs a number after {sign}")
        return cls(column, sign, value.strip("'\""))

    def passes(self, raw: pa.Table, null_values: tuple[float, ...] = ()) -> np.ndarray:
        """Where the test holds. A blank cell passes only `!=`, and `not` before any other."""
        return self._holds(cells.plain(raw[self.column]), null_values) ^ self.is_negated

    def _holds(self, column: pa.Array, null_values: tuple[float, ...]) -> np.ndarray:
        if self.sign == "has":
            pattern = _flag_pattern(str(self.value).split())
            return arrays.to_bool(pc.match_substring_regex(cells.names(column), pattern))
        if isinstance(self.value, str):
            same = arrays.to_bool(pc.equal(cells.names(column), self.value))
            return ~same if self.sign == "!=" else same
        values = cells.numbers(column)
        cells.clear(values, {*null_values} - {self.value})
        if pa.types.is_string(column.type) and np.isnan(values).any():
            for word, number in (("true", 1), ("false", 0)):
                values[arrays.to_bool(pc.equal(pc.ascii_lower(column), word))] = number
        if self.mask:
            is_whole = pa.types.is_integer(column.type)
            whole = column.fill_null(0).to_numpy() if is_whole else np.nan_to_num(values)
            values = np.where(np.isnan(values), np.nan, whole.astype(np.int64) & self.mask)
        value = float(np.float32(self.value)) if column.type == pa.float32() else self.value
        return np.asarray(_OPERATORS[self.sign](values, value))


def _flag_pattern(words: list[str]) -> str:
    """Finds any of `words` as a whole flag in a list. `*` and `?` are as in a glob."""
    letter = f"[^{_BETWEEN_FLAGS}]"
    flags = "|".join(re.escape(word.strip("'\"")) for word in words)
    flags = flags.replace(r"\*", f"{letter}*").replace(r"\?", letter)
    return f"(^|[{_BETWEEN_FLAGS}])({flags})($|[{_BETWEEN_FLAGS}])"
