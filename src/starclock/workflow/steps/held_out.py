"""The step that scores a network's model on its held-out folds."""

import json
import logging
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from starclock.catalogues.spelling import as_spreadsheet_text
from starclock.clocks.registry import CLOCKS
from starclock.learning.folds import settings_errors
from starclock.pipeline.known_ages import group_key, literature
from starclock.report import scores
from starclock.report.plots import held_out, save
from starclock.support.folders import refill
from starclock.workflow.steps.network import read_frames

log = logging.getLogger("starclock")


def report(
    model: Path,
    groups: list[Path],
    stars: list[Path],
    trials: list[Path],
    folder: Path,
    kind: str,
    aliases: dict[str, str],
    searched: list[dict[str, Any]],
    published_points: Path | None,
) -> None:
    """Write a validation's tables, scores and figures."""
    clock: Any = CLOCKS[kind]
    final, by_star = clock.load(model), read_frames(stars)
    by_group = read_frames(groups).sort_values("log_age")
    if clock.reference:
        keys = by_group.group.map(lambda name: group_key(name, aliases))
        fitted = [group_key(name, aliases) for name in literature()["analytic_fit"]]
        by_group["in_analytic_fit"] = keys.isin(fitted)
        paper = {group_key(n, aliases): age for n, age in literature()["paper_median_myr"].items()}
        by_group["paper_median_myr"] = keys.map(paper)
    found = scores.all_scores(by_group, by_star, final.inputs)
    if published_points:
        found["published_points"] = scores.against_published(final, published_points)
    errors = settings_errors(read_frames(trials))
    chosen = by_group.groupby("candidate").fold.nunique()
    tried = pd.DataFrame(searched).assign(mean_error_dex=errors, folds_that_chose_it=chosen)

    with refill(folder) as fresh:
        (fresh / "scores.json").write_text(json.dumps(scores.rounded(found), indent=2) + "\n")
        by_star.to_parquet(fresh / "stars.parquet", index=False)
        tried = tried.fillna({"folds_that_chose_it": 0})
        tried.to_csv(fresh / "search.csv", index_label="candidate")
        names = as_spreadsheet_text(pa.array(by_group.group.tolist(), pa.string())).to_pylist()
        by_group.assign(group=names).to_csv(fresh / "groups.csv", index=False, float_format="%.4f")
        trained_on = by_star[(by_star.weight > 0) & by_star.group.notna()]
        save(held_out.ages_figure(by_group, kind), fresh / "ages.png")
        save(held_out.calibration_figure(trained_on), fresh / "calibration.png")
        save(held_out.residuals_figure(trained_on), fresh / "residuals.png")
        if clock.reference:
            save(held_out.difference_figure(final), fresh / "difference.png")
    headline = next(iter(found["groups"].values()))["model"]
    log.info("%s: held-out groups: %s", folder, scores.rounded(headline))
