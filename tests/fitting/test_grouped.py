import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

import senbiki as sb


@pytest.fixture
def plate(rng):
    dose = np.r_[0, np.geomspace(1e-9, 1e-5, 11)]
    wells = {
        well: 10 + 90 * dose**1.2 / (dose**1.2 + ec50**1.2) + rng.normal(size=12)
        for well, ec50 in {"A1": 2e-8, "A2": 1e-7, "B1": 6e-7}.items()
    }
    return pd.DataFrame(wells | {"dose": dose}).melt("dose", var_name="well", value_name="signal")


def test_a_plate_with_wells_that_fail(plate):
    bad = pd.DataFrame(
        {"dose": [1e-6, 1e-7, 1e-7], "well": ["few", "few", "empty"], "signal": [1, 2, None]}
    )
    fits = sb.fit("dose", "signal", model="logistic", by="well", data=pd.concat([bad, plate]))
    assert list(fits) == ["A1", "A2", "B1"] and set(fits.failures) == {"few", "empty"}
    for well, rows in plate.groupby("well"):
        alone = sb.fit("dose", "signal", model="hill", data=rows)
        assert fits[well].params == approx(alone.params, rel=1e-6)
        assert fits.residuals[rows.index + 3] == approx(alone.residuals, abs=1e-5)
    table = pd.DataFrame(fits.table())
    assert table["midpoint"][:3].tolist() == approx([2e-8, 1e-7, 6e-7], rel=0.15)
    assert "only 2" in table["error"][3] and "2 more failed" in repr(fits)


def test_keys_that_differ_only_in_case_are_pointed_out(plate):
    plate.loc[0, "well"] = "a1"
    assert "'a1', 'A1' are fitted apart" in repr(sb.fit("dose", "signal", by="well", data=plate))


def test_shared_parameters_match_one_joint_fit(plate):
    dose, well = plate["dose"].to_numpy() * 1e7, pd.factorize(plate["well"])[0]

    def joint(_, left, right, hill, *middles):
        return left + (right - left) * dose**hill / (dose**hill + np.array(middles)[well] ** hill)

    params, cov = optimize.curve_fit(
        joint, dose, plate["signal"], [10, 100, 1, 0.2, 1, 6], ftol=1e-14
    )
    options = {"x": dose, "y": "signal", "model": "hill", "by": "well", "data": plate}
    fits, apart = sb.fit(**options, shared=["left", "right", "hill"]), sb.fit(**options)
    own = [0, 1, 5, 2]
    assert list(fits["B1"].params.values()) == approx(params[own], rel=1e-6)
    assert fits["B1"].cov == approx(cov[np.ix_(own, own)], rel=1e-3)
    rss = [sum(fit.rss for fit in each.values()) for each in (fits, apart)]
    assert fits.pvalue == approx(stats.f.sf((rss[0] / rss[1] - 1) * 24 / 6, 6, 24))
    assert "Separate fits are better" in sb.fit(**options, shared="midpoint").warnings[0]


def test_the_command(cli, plate):
    plate.to_csv("plate.csv", index=False)
    common = "fit", "plate.csv", "-x", "dose", "-y", "signal", "--model", "hill", "--by", "well"
    more = "--fixed", "left=10", "--bounds", "hill=0:", "--start", "hill=1", "--invert", 55
    found = cli(*common, *more, "--derive", "log10(midpoint)", "--json", "--plot", "p.png").json
    logarithm, reading = found["fits"]["A2"]["estimates"]
    assert logarithm["value"] == approx(-7, abs=0.05) and reading["value"] == approx(1e-7, rel=0.1)
    assert cli(*common, "--shared", "hill", "--out", "o.csv").status == 0
    assert pd.read_csv("o.csv")["residual"].abs().max() < 4
    assert cli(*common, "--start", "hill").status == 2
    assert "lorentzian" in cli("fit", "--help").out
