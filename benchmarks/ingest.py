"""Ingesting a 5 GB FITS table of 200 columns, beside astropy's read and pyarrow's write of it.

python benchmarks/ingest.py
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from astropy.io import fits
from timing import pin_to_one_core, run

BLOCK, BLOCKS = 100_000, 62
OURS = """
from pathlib import Path
from starclock.catalogues.parquet import write_parquet
from starclock.catalogues.reader import Reader
from starclock.clocks.registry import CLOCKS
from starclock.config import Options
from starclock.pipeline.requests import request_of
request = request_of(CLOCKS["lithium"], Options.parse({}).reading)
write_parquet(Path("ours.parquet"), Reader(Path("wide.fits"), request).batches(), {})
"""
LIBRARIES = """
import pyarrow as pa, pyarrow.parquet as pq
from astropy.io import fits
data = fits.getdata("wide.fits", memmap=True)
columns = {name: data[name] for name in ("id", "teff", "liew", "liew_err")}
native = {name: column.astype(column.dtype.newbyteorder("=")) for name, column in columns.items()}
pq.write_table(pa.table(native), "theirs.parquet")
"""


def write_wide_table(path: Path) -> None:
    rng = np.random.default_rng(0)
    names = ["teff", "liew", "liew_err", *(f"other_{number}" for number in range(196))]
    block = np.zeros(BLOCK, [("id", ">i8"), *((name, ">f4") for name in names)])
    header = fits.BinTableHDU(block[:1]).header
    header["NAXIS2"] = BLOCK * BLOCKS
    with path.open("wb") as file:
        file.write((fits.PrimaryHDU().header.tostring() + header.tostring()).encode())
        for number in range(BLOCKS):
            block["id"] = 4 * 10**18 + number * BLOCK + np.arange(BLOCK)
            block["teff"], block["liew"], block["liew_err"] = rng.uniform(
                [3000, 0, 4], [6500, 300, 25], (BLOCK, 3)
            ).T
            file.write(block.data)
        file.write(bytes(-file.tell() % 2880))


def main() -> None:
    pin_to_one_core()
    with TemporaryDirectory() as name:
        write_wide_table(path := Path(name, "wide.fits"))
        print(f"{path.stat().st_size / 1e9:.1f} GB")
        for who, script in (("starclock", OURS), ("astropy and pyarrow", LIBRARIES)):
            usage = min(run(sys.executable, "-c", script, folder=path.parent) for _ in range(3))
            print(f"{who}: {usage.cpu_seconds:.2f} s, {usage.peak_mb:.0f} MB resident")


if __name__ == "__main__":
    main()
