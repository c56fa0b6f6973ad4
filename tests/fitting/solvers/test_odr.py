import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special

import senbiki as sb


def values(mapping):
    return np.array(list(mapping.values()))


def test_yorks_line(shared):
    fit = sb.fit("x", "y", data=shared / "lines/york.csv", sigma="sy", sigma_x="sx")
    assert values(fit.params) == approx([-0.480533407, 5.479910224], abs=2e-9)
    assert [*fit.stderr.values(), fit.chi2] == approx([0.057985, 0.294971, 11.866353], abs=1e-6)


def test_equal_errors_in_x_and_y_give_the_principal_axis(rng):
    x, y = rng.normal(size=30) * [[2], [3]] + rng.normal(size=(2, 30))
    axis = np.linalg.eigh(np.cov(x, y))[1][:, -1]
    assert sb.fit(x, y, sigma=1, sigma_x=1).params["slope"] == approx(axis[1] / axis[0], rel=1e-8)


LOSSES = {
    "huber": lambda d: special.huber(1.345, d),
    "tukey": lambda d: 1 - (1 - np.minimum(np.square(d / 4.685), 1)) ** 3,
}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("model", ["a*x + b", "a*exp(-x/b)"])
def test_a_robust_loss_is_minimised_over_the_distances_to_the_curve(rng, loss, model):
    def curve(x, a, b):
        return a * np.exp(-x / b) if "exp" in model else a * x + b

    true_x = np.linspace(0, 4, 30)
    x, y = true_x + 0.1 * rng.normal(size=30), curve(true_x, 3, 2) + 0.1 * rng.normal(size=30)
    y[[4, 20]] += 1.5
    shifts = np.linspace(-1, 1, 4001)

    def cost(params):
        squares = (curve(x[:, None] + shifts, *params) - y[:, None]) ** 2 + shifts**2
        return LOSSES[loss](np.sqrt(squares.min(axis=1)) / 0.1).sum()

    wanted = optimize.minimize(cost, [3, 2], method="Nelder-Mead", options={"xatol": 1e-6}).x
    fit, plain = (
        sb.fit(x, y, model=model, sigma=0.1, sigma_x=0.1, loss=each) for each in (loss, "squares")
    )
    assert values(fit.params) == approx(wanted, rel=5e-4)
    assert values(plain.params) != approx(wanted, rel=1e-2)


def test_no_error_in_x_changes_nothing(rng):
    x = np.linspace(0, 4, 12)
    y, options = np.exp(-x) + 0.1 * rng.normal(size=12), {"model": "exponential", "sigma": 0.1}
    assert sb.fit(x, y, sigma_x=0, **options).interval() == sb.fit(x, y, **options).interval()
