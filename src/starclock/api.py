"""The Python interface: a table in, the same kind of table out."""

import sys
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
lazy from astropy.table import Column, MaskedColumn

from starclock.catalogues import arrays
from starclock.catalogues.parquet import for_astropy, for_pandas, key_values
from starclock.catalogues.schema import LABEL
from starclock.catalogues.sources.memory import MemorySource
from starclock.config import Model, Options
from starclock.pipeline.estimator import Estimator
lazy from starclock.catalogues.export import check_suffix, write_table
lazy from starclock.pipeline.known_masses import MassTrainingSet


def estimate_ages[T](table: T, **options: Any) -> T:
    """The age of each star in a pandas, astropy or Arrow table, as the same kind of table.

    The table needs `teff` (K) and the fields of a clock, such as `liew` (mÅ) or `prot` (days). The
    keywords are the keys of a catalogue in the config: `clocks="all"`, `prior="age"`, `preset`,
    `columns` and so on; `distribution_out` is a path for `estimate_age_distribution`'s table.
    Every row gives one row, in order; one that cannot be dated has a `status` that says why.
    Raises `StarclockError` for a missing column or a bad keyword.
    """
    return _stars(table, options, "ages")


def estimate_age_distribution[T](table: T, **options: Any) -> T:
    """The share of a table's stars in each bin of age, with errors, as the same kind of table.

    The keywords are those of `estimate_ages`.
    """
    with Estimator(_source(table), Options.parse(_as_text(options), product="ages")) as estimator:
        return _like(table, *estimator.distribution)


def estimate_group_ages[T](table: T, group_by: str = "group", **options: Any) -> T:
    """The age of each group named in the column `group_by`, as the same kind of table.

    The keywords are those of `estimate_ages`, except that `prior` is the groups' prior, "log-age"
    by default. `group_method="product"` takes every star for a member. For each star's `p_coeval`,
    call `estimate_ages` with `group_by`.
    """
    if options.get("prior") in ("age", "log-age"):
        options.setdefault("group_prior", options["prior"])
    parsed = Options.parse(_as_text(options) | {"group_by": group_by}, product="ages")
    with Estimator(_source(table), parsed) as estimator:
        groups = pa.concat_tables(estimator.groups())
    return _like(table, groups, estimator.provenance(parsed.groups))


def estimate_masses[T](table: T, model: str | PathLike[str] = "giants", **options: Any) -> T:
    """The mass, and the age from it, of each star in a table, as the same kind of table.

    `model` is the bundled `giants`, which needs APOGEE's `teff`, `logg`, `feh` and `alpha_m` and
    uses `c_n` if given, or a path from `fit_masses`. The keywords are those for reading a table.
    """
    return _stars(table, options | {"mass_model": model}, "masses")


def fit_masses(table: Any, path: str | PathLike[str], **options: Any) -> dict[str, Any]:
    """Train a mass model on a table and write it to `path`. Returns its scores on the test stars.

    The keywords are the keys of a mass model in the config: `features`, `label`, `shap` and so on.
    """
    settings = Model.parse(_as_text(options) | {"table": "", "kind": "mass"})
    model, _ = MassTrainingSet(settings, _source(table)).model()
    model.save(Path(path))
    return dict(model.provenance.get("held_out", {}))


def _is_instance(table: Any, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(table, getattr(sys.modules[module], kind))


def _source(table: Any) -> MemorySource:
    kinds = {"pandas": "DataFrame", "astropy.table": "Table"}
    is_frame = any(_is_instance(table, *kind) for kind in kinds.items())
    if not (is_frame or isinstance(table, pa.Table | pa.RecordBatch)):
        raise TypeError(f"expected a pandas, astropy or Arrow table, not {type(table).__name__}")
    return MemorySource(table)


def _as_text(options: dict[str, Any]) -> dict[str, Any]:
    return {key: fspath(v) if isinstance(v, PathLike) else v for key, v in options.items()}


def _stars(given: Any, options: dict[str, Any], product: str) -> Any:
    if also := product == "ages" and options.pop("distribution_out", None):
        check_suffix(Path(also))
    with Estimator(_source(given), Options.parse(_as_text(options), product=product)) as estimator:
        if also:
            write_table(Path(also), estimator.distribution[:1], estimator.distribution[1])
        result = _like(given, pa.concat_tables(estimator.stars()), estimator.provenance())
    if _is_instance(given, "pandas", "DataFrame"):
        result.index = given.index
    return result


def _like(model: Any, table: pa.Table, provenance: dict[str, Any]) -> Any:
    """`table` as the kind of table that `model` is."""
    metadata = key_values(provenance)
    fields = [f.with_type(pa.string()) if f.type == LABEL else f for f in table.schema]
    table = table.cast(pa.schema(fields, metadata))
    if isinstance(model, pa.Table):
        return table
    if isinstance(model, pa.RecordBatch):
        return pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)
    if _is_instance(model, "pandas", "DataFrame"):
        table = table.replace_schema_metadata(for_pandas(table.schema))
        frame = table.to_pandas(split_blocks=False)
        frame.attrs = metadata
        return frame
    columns = [_astropy_column(field, table[field.name]) for field in table.schema]
    return type(model)(columns, meta=metadata, copy=False)


def _astropy_column(field: pa.Field, column: pa.ChunkedArray) -> Any:
    details = for_astropy(field)
    if field.type == pa.string():
        values = np.array(column.fill_null(""), str)
    elif pa.types.is_list(field.type):
        values = arrays.to_matrix(column)
    elif pa.types.is_floating(field.type):
        values = arrays.to_floats(column)
    else:
        values = column.fill_null(pa.scalar(0).cast(field.type)).to_numpy()
    if not column.null_count:
        return Column(values, **details)
    mask = np.broadcast_to(arrays.to_bool(column.is_null()), values.T.shape).T
    return MaskedColumn(values, mask=mask, **details)
