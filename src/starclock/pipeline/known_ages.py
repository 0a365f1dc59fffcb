"""The stars that a network is trained on (Weaver et al. 2024, section 2.1)."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from starclock.catalogues.reader import Reader
from starclock.clocks.tabulated.clock import TabulatedClock
from starclock.clocks.tabulated.settings import FEH_RANGE
from starclock.clocks.tabulated.stars import KnownAges, Origins
from starclock.config import Model, Reading
from starclock.errors import StarclockError
from starclock.learning.ages import FIELD_MYR
from starclock.learning.folds import assign_folds
from starclock.learning.settings import KnownAgeTable
from starclock.pipeline.estimator import read_whole
from starclock.pipeline.requests import request_of
from starclock.support import installation
from starclock.support.files import file_digest
from starclock.support.intake import Inputs
from starclock.support.parsing import read_yaml

MIN_STARS, MAX_ROWS = 50, 1_000_000
_FIELD_AGE_MYR = 5000
_MAX_AGE_MYR = 14_000


@cache
def literature() -> dict[str, Any]:
    """Published facts about clusters, which validation compares with."""
    return dict(read_yaml(installation.RESOURCES / "clusters.yaml"))


def group_key(name: str, aliases: dict[str, str]) -> str:
    """One spelling for all of a group's names: `NGC_2516` and `ngc 2516` are the same."""

    def bare(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    known = {bare(alias): bare(main) for alias, main in (literature()["aliases"] | aliases).items()}
    return known.get(bare(name), bare(name))


def _dated_by(clock: str) -> list[str]:
    """The keys of the groups whose published age comes from that clock."""
    return [group_key(name, {}) for name in literature()["dated_by"].get(clock, ())]


@dataclass(frozen=True)
class TrainingSet:
    """The stars to train on, one row each, and a record of where they came from."""

    clock: type[TabulatedClock]
    frame: pd.DataFrame
    """Canonical stars, with `age_myr`, `weight`, and `number` for their group (0 for none)."""
    inputs: tuple[str, ...]
    tables: list[dict[str, Any]]

    @property
    def known(self) -> KnownAges:
        """The stars as arrays."""
        frame = self.frame
        stars = self.clock.stars_of(frame.drop(columns="teff_err", errors="ignore"), self.inputs)
        # Abundances and widths of one source do not share a zero point.
        source = frame.groupby(["file", "source", "is_converted"], dropna=False).ngroup() + 1
        source *= source[frame.weight > 0].nunique() > 1
        ages = frame[["age_myr", "age_myr_lo", "age_myr_hi"]].to_numpy(float)
        origins = Origins(ages, source.to_numpy(), frame.detection_limit.to_numpy(float))
        return KnownAges(
            stars, self._log_age, frame.number.to_numpy(), frame.weight.to_numpy(), origins
        )

    @property
    def _log_age(self) -> np.ndarray:
        return np.asarray(np.log10(self.frame.age_myr.fillna(FIELD_MYR / 2).to_numpy()) + 6)

    def folds(self, count: int) -> np.ndarray:
        """Each star's. Field stars with bounds on their ages are dealt out; others have -1."""
        fold = assign_folds(
            self.frame.number.to_numpy(), self._log_age, self.frame.weight.to_numpy(), count
        )
        dealt = np.flatnonzero((self.frame.number == 0) & self.frame.age_myr_hi.notna())
        fold[dealt] = np.arange(len(dealt)) % count
        return fold

    @property
    def feh_range(self) -> tuple[float, float]:
        """That of the published models, widened to hold 90% of the stars that are trained on."""
        low, high = self.frame.feh[self.frame.weight > 0].quantile([0.05, 0.95]).round(2)
        return float(np.fmin(low, FEH_RANGE[0])), float(np.fmax(high, FEH_RANGE[1]))

    @property
    def datable(self) -> np.ndarray:
        """The stars that validation scores: those in range, and a group's from its first table.

        Field stars need bounds on their ages.
        A group whose known age comes from this very clock cannot test it.
        """
        first = self.frame.table == self.frame.groupby("number").table.transform("min")
        in_range = self.frame.teff.between(*self.clock.intake.teff_range)
        circular = _dated_by(self.clock.name)
        is_member = first & (self.frame.number > 0) & ~self.frame.key.isin(circular)
        has_own_age = (self.frame.number == 0) & self.frame.age_myr_hi.notna()
        return np.asarray(in_range & (is_member | has_own_age))


def read_training_set(model: Model) -> TrainingSet:
    """Read and cut each table. A star in a group counts once, from the first table that has it."""
    data, inputs, frames, records = model.training, model.training.inputs, [], []
    clock: Any = model.clock
    for index, (table, reading) in enumerate(model.tables):
        frame, record = _read(clock, table, reading, inputs)
        keys = {name: group_key(name, data.aliases) for name in frame.group.dropna().unique()}
        frames.append(frame.assign(key=frame.group.map(keys), weight=table.weight, table=index))
        records.append(record)
    frame = pd.concat(frames, ignore_index=True)
    repeated = frame.duplicated(["key", "id"]) & frame.key.notna()
    for index, record in enumerate(records):
        if count := int(repeated[frame.table == index].sum()):
            record["dropped"]["repeated"] = count
        record["stars"] = int((~repeated & (frame.table == index)).sum())
    frame = frame[~repeated].reset_index(drop=True)
    frame["number"] = pd.factorize(frame.key)[0] + 1

    # A group has one name and one age: those of the first table that lists it.
    by_group = frame.groupby("number")
    later = (frame.table > by_group.table.transform("min")) & (frame.number > 0)
    for name in ("age_myr", "age_myr_lo", "age_myr_hi"):
        frame[name] = frame[name].mask(later, by_group[name].transform("first", skipna=False))
    frame["group"] = by_group.group.transform("first")
    if "prot" in inputs:  # a period cannot both give a star's age and explain what it has then
        by_rotation = frame.age_origin.astype("str").str.contains("rotation|gyro", case=False)
        frame["prot"] = frame.prot.mask(by_rotation | frame.key.isin(_dated_by("rotation")))

    trained = frame[frame.weight > 0]
    if len(trained) < MIN_STARS:
        dropped = sum((Counter(record["dropped"]) for record in records), Counter[str]())
        raise StarclockError(
            f"{data.table}: only {len(trained)} stars can be trained on, and {MIN_STARS} are needed"
            + "".join(f"; {count} dropped as {reason}" for reason, count in dropped.items())
        )
    for name in inputs:
        if trained[name].count() < MIN_STARS or trained[name].nunique() < 2:
            raise StarclockError(
                f"{data.table}: the input {name} needs {MIN_STARS} stars with a value that varies, "
                f"and {trained[name].count()} have one; is the column named under columns?"
            )
    return TrainingSet(clock, frame, inputs, records)


def _read(
    clock: type[TabulatedClock], table: KnownAgeTable, reading: Reading, inputs: tuple[str, ...]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """One table's usable stars, and a record of it."""
    path = Path(table.table).expanduser()
    intake, name = clock.intake, clock.diagram.field
    reader = Reader(path, request_of(clock, reading, Inputs(inputs), intake=intake.for_training))
    reader.check()
    if reader.count() > MAX_ROWS:
        raise StarclockError(f"{path}: a training table may have at most {MAX_ROWS:,} rows")
    frame = read_whole(reader).to_pandas()
    frame = frame.astype(
        dict.fromkeys(["group", "caution", "age_origin", "source", "status"], object)
    )
    frame["file"] = str(path)
    frame["is_converted"] = frame.get(f"{name}_from_abundance", False)
    frame["detection_limit"] = np.nan if table.detection_limit is None else table.detection_limit

    age, has_bounds = frame.age_myr, frame.age_myr_lo.notna() & frame.age_myr_hi.notna()
    has_no_age = frame.group.isna() & ~has_bounds & (age.isna() | (age == table.nominal_age_myr))
    reason = _reasons(frame, has_no_age, clock, table.min_age_myr)
    dropped = dict(Counter(reason[reason != "ok"]))
    record = {"name": path.name, "sha256": file_digest(path), "weight": table.weight}
    return frame.assign(age_myr=age.mask(has_no_age))[reason == "ok"], record | {"dropped": dropped}


def _reasons(
    frame: pd.DataFrame, has_no_age: pd.Series, clock: type[TabulatedClock], min_age_myr: float
) -> pd.Series:
    """Why each star is dropped, or `ok`. A cut applies only where its value is present."""
    intake, name = clock.intake, clock.diagram.field
    age, low, high = frame.age_myr, frame.age_myr_lo, frame.age_myr_hi
    is_field_star = (frame.p_member < 0.01) & ((age == _FIELD_AGE_MYR) | has_no_age)
    # Isochrones can give a star more than the age of the universe, within its bounds.
    is_valid = (age >= 0.1) & (np.fmin(age, low) <= _MAX_AGE_MYR) & np.isfinite(age)
    caution = frame.caution.astype("str").str.lower()
    cuts = {
        "caution": caution.notna() & ~caution.isin(["0", "false"]),
        f"{name}_out_of_range": frame[name].notna() & ~frame[name].between(*intake.value_range),
        "lower_limit": frame.get(f"{name}_is_lower_limit", False),
        "no_valid_age": ~(is_valid | has_no_age),
        "invalid_age_bounds": (low.notna() != high.notna())
        | (low > age)
        | (high < age)
        | (low < 0)
        | np.isinf(high),
        "too_young": age < min_age_myr,
        "doubtful_member": (frame.p_member <= intake.least_p_member) & ~is_field_star,
    }
    reason = frame.status.mask(cuts["caution"], "caution")
    for why, cut in cuts.items():
        reason = reason.mask((reason == "ok") & cut, why)
    return reason
