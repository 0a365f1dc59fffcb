"""One age for a star that was observed several times, in any files of a catalogue."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from starclock.catalogues.canonical import badness
from starclock.catalogues.cells import nullable, to_bool, to_floats
from starclock.catalogues.lookup import chunks, lowest, matching
from starclock.catalogues.schema import decode, encode
from starclock.catalogues.statuses import STATUSES

COLUMNS = ["id", "teff", "liew", "liew_err", "liew_is_limit", "error_assumed", "status"]
"""What is used of `everything`."""


def merge_repeats(
    batches: Iterable[pa.Table],
    everything: Callable[[], Iterable[pa.Table]],
    rule: str,
    first_row: int = 0,
) -> Iterator[pa.Table]:
    """`batches`, with all but one usable row of each id given the status `repeat`.

    They begin at `first_row` of the catalogue, which `everything` reads once for each million rows.
    The rule `first` keeps the first usable row and `best` the most precise; `mean` keeps that one
    too, with the weighted mean of all the star's detections. Without lithium, all mean `first`.
    """
    for chunk in chunks(batches):
        ids = pa.concat_tables(chunk)["id"].combine_chunks().dictionary_encode()
        count = len(ids.dictionary)
        found = matching(ids.dictionary, _usable(everything()), "id")
        index, score = found["id"].to_numpy(), np.zeros(len(found))
        has_lithium = "liew" in found.column_names
        if has_lithium and rule != "first":
            is_limit, error = to_bool(found["liew_is_limit"]), to_floats(found["liew_err"])
            given = np.where(to_bool(found["error_assumed"]), np.nan, error)
            score = badness(to_floats(found["liew"]), given, is_limit)
        best = lowest(index, score, count)
        kept_row = np.append(found["row"].to_numpy(), -1)[best]

        means: dict[str, np.ndarray] = {}
        if has_lithium and rule == "mean":
            weight = ~is_limit / np.maximum(error, 0.1) ** 2
            total = np.bincount(index, weight, count).astype(float)
            total[np.bincount(index, ~is_limit, count) < 2] = np.nan
            means = {
                name: np.bincount(index, weight * to_floats(found[name]), count) / total
                for name in ("teff", "liew")
            }
            means["liew_err"] = total**-0.5

        stars = np.split(ids.indices.to_numpy(), np.cumsum([len(table) for table in chunk]))
        for table, star in zip(chunk, stars, strict=False):
            status = decode(table["status"], list(STATUSES))
            is_kept = kept_row[star] == first_row + np.arange(len(table))
            status[(status == 0) & ~is_kept] = list(STATUSES).index("repeat")
            columns = {"status": encode(status, list(STATUSES))}
            for name, mean in means.items():
                use = is_kept & ~np.isnan(mean[star])
                columns[name] = nullable(np.where(use, mean[star], to_floats(table[name])))
            for name, column in columns.items():
                table = table.set_column(table.column_names.index(name), table.field(name), column)
            first_row += len(table)
            yield table


def _usable(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    row = 0
    for table in tables:
        usable = decode(table["status"], list(STATUSES)) == 0
        numbered = table.select([n for n in COLUMNS[:-1] if n in table.column_names]).append_column(
            "row", [row + np.arange(len(table))]
        )
        yield numbered.filter(usable)
        row += len(table)
