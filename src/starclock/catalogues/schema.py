"""The output columns: their types, units and meanings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

FORMAT_VERSION = 1
PERCENTILES = (5, 16, 50, 84, 95)

LABEL = pa.dictionary(pa.int32(), pa.string())
"""Text with few distinct values. Files and the Python functions give it as plain text."""


def _column(name: str, kind: pa.DataType, about: str, unit: str = "", ucd: str = "") -> pa.Field:
    return pa.field(name, kind, metadata={"description": about, "unit": unit, "ucd": ucd})


def _flag(name: str, about: str) -> pa.Field:
    return _column(name, pa.bool_(), about, ucd="meta.code.qual")


def _ages(suffix: str = "", note: str = "") -> list[pa.Field]:
    bounds = [
        ("lo", "min", "Lower 68% bound of a peak, or the 95% lower limit"),
        ("hi", "max", "Upper 68% bound of a peak, or the 95% upper limit"),
    ]
    return [
        *(
            _column(
                f"age_myr_{end}{suffix}",
                pa.float32(),
                f"{about}{note}.",
                "Myr",
                f"time.age;stat.{ucd}",
            )
            for end, ucd, about in bounds
        ),
        *(
            _column(
                f"log_age_p{percent:02}{suffix}",
                pa.float32(),
                f"Percentile {percent} of log10(age/yr){note}.",
                ucd="time.age",
            )
            for percent in PERCENTILES
        ),
    ]


_MILLIANGSTROM, _EW = "1e-13m", "spect.line.eqWidth"
_STATUS = _column("status", LABEL, "ok, or the reason that there is no age.", ucd="meta.code.qual")
_RESULT = [
    _column("kind", LABEL, "peak, upper_limit, lower_limit or unconstrained.", ucd="meta.code"),
    _column("age_myr", pa.float32(), "The most probable age, if kind is peak.", "Myr", "time.age"),
    *_ages(),
    _flag("multimodal", "The posterior has two separate modes."),
    _flag("prior_dominated", "The posterior shares over half its probability with the prior."),
    _flag("outside_calibration", "[Fe/H] (a group's mean) is outside the model's range."),
]
_POSTERIOR = _column(
    "posterior",
    pa.list_(pa.float32()),
    "Probability per dex in 820 equal cells from log_age_min to log_age_max.",
    ucd="stat.probability",
)

STARS = pa.schema(
    [
        _column("id", pa.string(), "As given, or file:row if blank.", ucd="meta.id;meta.main"),
        _column("source_file", LABEL, "Name of the input file.", ucd="meta.id;meta.file"),
        _column("source_row", pa.int64(), "Row in that file, from 0.", ucd="meta.record"),
        _column("group", LABEL, "The star's candidate group.", ucd="meta.id.parent"),
        _column("ra", pa.float64(), "Right ascension.", "deg", "pos.eq.ra;meta.main"),
        _column("dec", pa.float64(), "Declination.", "deg", "pos.eq.dec;meta.main"),
        _column("teff", pa.float64(), "Effective temperature.", "K", "phys.temperature.effective"),
        _column(
            "teff_err",
            pa.float64(),
            "Its additional error.",
            "K",
            "stat.error;phys.temperature.effective",
        ),
        _flag("teff_from_colour", "The temperature comes from a colour."),
        _column("logg", pa.float64(), "log10 of the surface gravity (cgs).", ucd="phys.gravity"),
        _column("feh", pa.float64(), "[Fe/H].", ucd="phys.abund.Fe"),
        _column(
            "p_member", pa.float64(), "Membership probability, as given.", ucd="stat.probability"
        ),
        _column("liew", pa.float64(), "Equivalent width of Li 6708 used.", _MILLIANGSTROM, _EW),
        _column(
            "liew_err", pa.float64(), "Its error, as used.", _MILLIANGSTROM, f"stat.error;{_EW}"
        ),
        _flag("liew_is_limit", "The equivalent width is taken as an upper limit."),
        _flag("error_assumed", "The table gave no error, so one was assumed."),
        _STATUS,
        *_RESULT,
        _column(
            "p_coeval",
            pa.float32(),
            "Probability of sharing the group's age.",
            ucd="stat.probability",
        ),
        _POSTERIOR,
    ]
)
GROUPS = pa.schema(
    [
        _column("group", pa.string(), "The group's name.", ucd="meta.id;meta.main"),
        _STATUS,
        _column("n_stars", pa.int64(), "Usable stars, each counted once.", ucd="meta.number"),
        _column("n_coeval", pa.float32(), "Sum of their p_coeval.", ucd="meta.number"),
        *_RESULT,
        *_ages("_stat", ", statistical error only"),
        _column(
            "chi2_reduced",
            pa.float32(),
            "Mean squared residual of the detections in sigmas, weighted by p_coeval.",
            ucd="stat.fit.chi2",
        ),
        _POSTERIOR,
    ]
)
MASSES = pa.schema(
    [
        *map(
            STARS.field,
            ("id", "source_file", "source_row", "group", "ra", "dec", "teff", "logg", "feh"),
        ),
        _STATUS,
        _column("mass_mode", pa.float32(), "The most probable mass.", "solMass", "phys.mass"),
        _column(
            "mass_mean", pa.float32(), "The forest's mean, less its bias.", "solMass", "phys.mass"
        ),
        *(
            _column(
                f"mass_p{p:02}",
                pa.float32(),
                f"Percentile {p} of the mass.",
                "solMass",
                "phys.mass",
            )
            for p in PERCENTILES
        ),
        *_RESULT[:-3],
        _flag("outside_training", "A feature is outside the range that the model was trained on."),
        _column(
            "shap_base",
            pa.float32(),
            "The mass predicted from no features.",
            "solMass",
            "phys.mass",
        ),
    ]
)
ISOCHRONES = pa.schema(
    [
        _column("age_myr", pa.float64(), "Age of the isochrone.", "Myr", "time.age"),
        STARS.field("teff"),
        _column("liew", pa.float64(), "Mean equivalent width of Li 6708.", _MILLIANGSTROM, _EW),
        _column("liew_scatter", pa.float64(), "Its scatter.", _MILLIANGSTROM, f"stat.stdev;{_EW}"),
    ]
)


def field_of(schema: pa.Schema, name: str, kind: pa.DataType) -> pa.Field:
    """The field of that name in `schema`, or a bare one for a column that the user brought."""
    return schema.field(name) if name in schema.names else pa.field(name, kind)


def assemble(schema: pa.Schema, columns: dict[str, Any]) -> pa.Table:
    """A table of `columns`: those of `schema`, as it orders and describes them, then others."""
    fields = [field for field in schema if field.name in columns]
    fields += [
        pa.field(name, column.type) for name, column in columns.items() if name not in schema.names
    ]
    return pa.table([columns[field.name] for field in fields], schema=pa.schema(fields))


def encode(codes: np.ndarray, words: Sequence[str], absent: np.ndarray | None = None) -> pa.Array:
    """The `LABEL` column that has `words[code]` in each row."""
    indices = pa.array(codes.astype(np.int32), mask=absent)
    return pa.DictionaryArray.from_arrays(indices, pa.array(words, pa.string()), safe=False)


def decode(column: pa.ChunkedArray, words: Sequence[str]) -> np.ndarray:
    """The index in `words` of each row of a `LABEL` column, or -1 where it is null."""
    array = column.combine_chunks()
    codes: np.ndarray = pc.index_in(array.dictionary, pa.array(words)).to_numpy()
    return np.append(codes, -1)[array.indices.fill_null(-1).to_numpy()]
