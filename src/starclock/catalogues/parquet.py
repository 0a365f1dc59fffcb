"""Writing starclock's own Parquet files, and reading them back."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import yaml

from starclock.catalogues.schema import FORMAT_VERSION, LABEL, with_schema
from starclock.catalogues.sources.base import BATCH_ROWS
from starclock.catalogues.spelling import escaped
from starclock.errors import StarclockError
from starclock.support.files import atomic
from starclock.support.folders import written_to
from starclock.support.installation import VERSION

_LABELS = frozenset({"source_file", "group", "status", "kind"})
_WRITING = frozendict(
    write_statistics=False, write_page_checksum=True, write_batch_size=16384, store_schema=False
)
_NAMESPACE = "http://www.ivoa.net/xml/VOTable/v1.3"
_VOTABLE = "IVOA.VOTable-Parquet.content"
_VOTABLE_TYPES = {"bool": "boolean", "int64": "long", "float": "float", "double": "double"}
_ASTROPY_TYPES = {"bool": "bool", "int64": "int64", "float": "float32", "double": "float64"}
_NOT_IN_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def describe(field: pa.Field) -> dict[str, str]:
    """The description, unit and UCD of an output column, where it has them."""
    return {key.decode(): value.decode() for key, value in (field.metadata or {}).items() if value}


def for_astropy(field: pa.Field) -> dict[str, Any]:
    """The attributes of an output column, as astropy's `Column` takes them."""
    about: dict[str, Any] = {"name": field.name, **describe(field)}
    if about.get("unit") == "1e-13m":
        about["unit"] = "mAA"
    if "ucd" in about:
        about["meta"] = {"ucd": about.pop("ucd")}
    return about


def astropy_header(schema: pa.Schema, **more: Any) -> str:
    """The YAML in which astropy looks for units, in ECSV and in Parquet."""
    types = (_ASTROPY_TYPES.get(str(getattr(f.type, "value_type", f.type))) for f in schema)
    columns = [
        for_astropy(field) | {"datatype": kind or "string"}
        for field, kind in zip(schema, types, strict=True)
    ]
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return str(yaml.dump({"datatype": columns, **more}, Dumper=dumper))


def for_pandas(schema: pa.Schema) -> dict[str, str]:
    """Metadata that keeps carried integers exact; pandas makes floats of those that have a null."""
    names = [f.name for f in schema if f.type == pa.int64() and "description" not in describe(f)]
    kind = {"pandas_type": "int64", "numpy_type": "Int64", "metadata": None}
    columns = [{"name": name, "field_name": name, **kind} for name in names]
    return {"pandas": json.dumps({"index_columns": [], "columns": columns})} if names else {}


def is_text(field: pa.Field) -> bool:
    """Whether an output column holds text."""
    return field.type in (LABEL, pa.string())


def _longest(column: pa.ChunkedArray) -> int:
    texts = (getattr(chunk, "dictionary", chunk) for chunk in column.chunks)
    return max((pc.max(pc.binary_length(text)).as_py() or 0 for text in texts), default=0)


def key_values(provenance: dict[str, Any]) -> dict[str, str]:
    """Provenance as flat text, with the version added."""
    values = {"version": VERSION, "format_version": FORMAT_VERSION, **provenance}
    return {
        f"starclock.{key}": value if isinstance(value, str) else json.dumps(value)
        for key, value in values.items()
    }


def compression_of(schema: pa.Schema) -> dict[str, str]:
    """Dictionaries, statistics and compression of floats cost more than the ages, to small gain."""
    return {f.name: "none" if pa.types.is_floating(f.type) else "snappy" for f in schema}


def write_parquet(
    path: Path, tables: Iterable[pa.Table], provenance: dict, footer: Callable = dict
) -> int:
    """Write at least one table as a VOParquet file, whole or not at all. Returns its rows.

    `footer` gives more metadata, once the rows are written.
    """
    (schema, stream), rows = with_schema(tables), 0
    labels = [field.name for field in schema if field.type == LABEL]
    widths = {field.name: 4 for field in schema if is_text(field)}
    encodings = {f.name: "PLAIN" for f in schema if f.type == pa.bool_()}  # quicker than runs
    encodings |= dict.fromkeys({"source_row"} & {*schema.names}, "DELTA_BINARY_PACKED")
    how = _WRITING | {
        "use_dictionary": labels,
        "compression": compression_of(schema) | {"posterior.list.element": "snappy"},
        "column_encoding": encodings,
    }
    with atomic(path) as partial, pq.ParquetWriter(partial, schema, **how) as writer:
        for table in stream:
            writer.write_table(table)
            rows += len(table)
            for name in widths:
                widths[name] = max(widths[name], _longest(table[name]))
            del table  # or it would stay in memory while the next is made
        # Without these lengths, astropy's reader fails on text columns that have nulls.
        readers = {f"table::len::{name}": str(width) for name, width in widths.items()}
        readers |= {"table_meta_yaml": astropy_header(schema), **for_pandas(schema)}
        ivoa = {"IVOA.VOTable-Parquet.version": "1.0", _VOTABLE: _votable(schema)}
        writer.add_key_value_metadata(key_values(provenance) | footer() | readers | ivoa)
    return rows


@contextmanager
def verified(path: Path, **options: Any) -> Iterator[pq.ParquetFile]:
    """Open a file of starclock's own, whose pages must match their checksums when they are read."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True, **options) as file:
            yield file
    except (OSError, pa.ArrowException) as error:
        raise StarclockError(f"{path} is damaged; delete it and run again ({error})") from error


def read_parquet(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """The batches of a file that `write_parquet` wrote, as they were given to it; at least one."""
    with verified(path) as file:
        stored, votable = file.schema_arrow, file.metadata.metadata[_VOTABLE.encode()]
    fields = []
    nodes = ElementTree.fromstring(votable).iterfind(".//{*}FIELD")
    for field, node in zip(stored, nodes, strict=True):
        if columns is None or field.name in columns:
            about = {"description": node.findtext("{*}DESCRIPTION")}
            about |= {key: node.get(key, "") for key in ("unit", "ucd")}
            is_own = about["description"] and field.name.endswith(("_status", "clocks_used"))
            kind = LABEL if field.name in _LABELS or is_own else field.type
            fields.append(pa.field(field.name, kind, True, about if about["description"] else None))
    schema = pa.schema(fields)
    with verified(
        path, pre_buffer=False, read_dictionary=[f.name for f in schema if f.type == LABEL]
    ) as file:
        if not file.metadata.num_rows:
            yield schema.empty_table()
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(BATCH_ROWS, [group], schema.names, use_threads=False):
                yield pa.table(batch).cast(schema)


def read_all(paths: list[Path], columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """`read_parquet` for several files in turn."""
    return (batch for path in paths for batch in read_parquet(path, columns))


def parts_of(table: Path) -> list[Path]:
    """The files that a run wrote to a dataset, in order; or a single file."""
    return list(written_to(table)) if table.is_dir() else [table]


def read_provenance(path: Path) -> dict[str, str]:
    """The provenance of a file that `write_parquet` wrote, as text."""
    pairs = ((key.decode(), value) for key, value in pq.read_metadata(path).metadata.items())
    return {k.partition(".")[2]: v.decode() for k, v in pairs if k.startswith("starclock.")}


def read_origin(shards: list[Path]) -> dict[str, Any]:
    """How some shards were read, and from which files."""
    records = list(map(read_provenance, shards))
    files = dict.fromkeys(name for record in records for name in json.loads(record["input_files"]))
    return {"read": json.loads(records[0]["read"]), "input_files": list(files)}


def _votable(schema: pa.Schema) -> str:
    root = ElementTree.Element("VOTABLE", version="1.4", xmlns=_NAMESPACE)
    table = ElementTree.SubElement(ElementTree.SubElement(root, "RESOURCE"), "TABLE")
    for field in schema:
        about = describe(field)
        kind = {"datatype": _VOTABLE_TYPES.get(str(field.type), "")}
        if not kind["datatype"]:
            element = "float" if pa.types.is_list(field.type) else "unicodeChar"
            kind = {"datatype": element, "arraysize": "*"}
        description = about.pop("description", None)
        name = escaped(field.name, _NOT_IN_XML)
        node = ElementTree.SubElement(table, "FIELD", {"name": name, **kind, **about})
        if description:
            ElementTree.SubElement(node, "DESCRIPTION").text = description
    return ElementTree.tostring(root, "unicode")
