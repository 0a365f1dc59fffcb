"""Users' text and names, in a form that an output format can hold."""

import re
from itertools import count

import pyarrow as pa
import pyarrow.compute as pc


def as_spreadsheet_text(text: pa.Array) -> pa.Array:
    """`text`, with an apostrophe before whatever a spreadsheet would run as a formula."""
    risky = pc.is_in(pc.utf8_slice_codeunits(text, 0, 1), pa.array(list("=+-@\t\r")))
    if not risky.true_count:
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, r"^[+-]\d+\.?\d*$"))
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)


def respelled(names: list[str], unfit: str, letters: int | None = None) -> list[str]:
    """Distinct names that a format can hold. One that it can hold already stays as it is."""

    def fit(name: str, suffix: str = "") -> str:
        name = escaped(name.strip(), unfit)
        if letters:  # FITS: astropy warns of a leading backslash, and an apostrophe counts twice
            name = ("_" * name.startswith("\\") + name)[:letters]
            while len(name + suffix) + name.count("'") > letters:
                name = name[:-1]
        return name.strip() + suffix

    spelled = list(names)
    for place, name in enumerate(names):
        if fit(name) != name:
            options = (fit(name, f"_{number}" * (number > 1)) for number in count(1))
            spelled[place] = next(option for option in options if option not in spelled)
    return spelled


def escaped(text: str, unfit: str) -> str:
    """`text`, with a Python escape for each character that matches the pattern `unfit`."""
    return re.sub(unfit, lambda match: match[0].encode("unicode_escape").decode(), text)
