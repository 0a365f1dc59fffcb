import numpy as np
import pytest

from starclock import StarclockError
from starclock.config import Model
from starclock.pipeline.known_ages import group_key, read_training_set


@pytest.mark.parametrize(
    "names",
    [
        ("NGC 2516", "NGC_2516", "ngc2516"),
        ("gamma2_Vel", "Gamma_Vel_A"),
        ("mine", "M 45", "Melotte 22"),
    ],
)
def test_a_group_has_one_key_under_all_its_names(names):
    assert len({group_key(name, {"M45": "Pleiades", "mine": "Pleiades"}) for name in names}) == 1
    assert group_key("NGC 2451A", {}) != group_key("NGC 2451B", {})


def training_set(path, **settings):
    return read_training_set(Model.parse({"table": str(path), **settings}))


def test_cuts_apply_only_where_the_value_is_present(survey, tmp_path):
    survey = survey.assign(caution="", p_member=np.nan, logg=np.nan, teff=5000, liew=100)
    survey.loc[0, "caution"] = "another scale"
    survey.loc[1:2, "p_member"] = [0.5, 0.95]
    survey.loc[3:4, "logg"] = [3.0, 4.4]
    survey.loc[5:6, "teff"] = [2800, 2950]
    survey.loc[7, "age_myr"] = -1
    survey.loc[8, ["p_member", "age_myr"]] = [0.001, 5000]
    survey.to_csv(tmp_path / "stars.csv", index=False)
    stars = training_set(tmp_path / "stars.csv")
    assert set(survey.id) - set(stars.frame.id) == {f"0000{n}" for n in (0, 1, 3, 5, 7)}
    assert sum(stars.tables[0]["dropped"].values()) == 5


def test_too_few_stars_are_refused(survey, tmp_path):
    survey.assign(age_myr=survey.age_myr * 1e6).to_csv(tmp_path / "years.csv", index=False)
    with pytest.raises(StarclockError, match="dropped as no_valid_age"):
        training_set(tmp_path / "years.csv")


def test_real_tables_share_groups_under_all_their_names(data):
    columns = {"id": "star_id", "liew": "liew_from_cog"}
    more = {"table": str(data / "lithium/ges_abundances.csv"), "columns": columns}
    stars = training_set(data / "lithium/stars.csv", more_tables=(more,))
    assert stars.tables[0]["dropped"]["caution"] == 742
    assert 3350 < stars.tables[0]["stars"] < 3450
    assert stars.tables[1]["dropped"]["repeated"] >= 250
    groups = stars.frame.groupby("group").agg({"table": "nunique", "age_myr": "nunique"})
    assert list(groups.loc["NGC 2516"]) == list(groups.loc["M67"]) == [2, 1]
    assert len(groups.filter(regex="2516|(?i:gamma)", axis=0)) == 2
