"""Laboratory curves with random values and units, for testing the search for a start."""

import numpy as np

from senbiki.fitting.models.formula import of_text

# Each is a formula, the range of x, and for each parameter its range and its power of x's unit.
LABORATORY = {
    "decay": ("a*exp(-k*x) + c", (0, 10), {"a": (-5, -1, 0), "k": (0.2, 2, -1), "c": (0, 9, 0)}),
    "two decays": (
        "a*exp(-x/t1) + b*exp(-x/t2)",
        (0, 30),
        {"a": (1, 5, 0), "t1": (0.5, 1, 1), "b": (1, 5, 0), "t2": (5, 12, 1)},
    ),
    "a narrow peak on a slope": (
        "a*exp(-((x - m)/w)^2) + b*x + c",
        (500, 600),
        {"a": (2, 5, 0), "m": (510, 590, 1), "w": (1, 4, 1), "b": (0, 0.05, -1), "c": (0, 3, 0)},
    ),
    "a doublet": (
        "a/(1 + ((x - m)/w)^2) + b/(1 + ((x - n)/v)^2)",
        (0, 100),
        {
            "a": (1, 3, 0),
            "m": (20, 40, 1),
            "w": (2, 6, 1),
            "b": (1, 3, 0),
            "n": (50, 80, 1),
            "v": (2, 6, 1),
        },
    ),
    "ringing": (
        "a*exp(-g*x)*cos(w*x + phi) + c",
        (0, 10),
        {"a": (1, 3, 0), "g": (0.1, 0.5, -1), "w": (2, 20, -1), "phi": (-3, 3, 0), "c": (0, 3, 0)},
    ),
    "binding": ("top*x^n/(K^n + x^n)", (0, 20), {"top": (1, 9, 0), "n": (1, 4, 0), "K": (2, 9, 1)}),
    "Arrhenius": ("A*exp(-E/(8.314*x))", (280, 360), {"A": (1e7, 1e8, 0), "E": (4e4, 6e4, 1)}),
    "a step": (
        "a*tanh((x - m)/w) + c",
        (-50, 50),
        {"a": (1, 3, 0), "m": (-30, 30, 1), "w": (2, 9, 1), "c": (0, 3, 0)},
    ),
    "Gompertz": (
        "a*exp(-b*exp(-k*x))",
        (0, 20),
        {"a": (1, 9, 0), "b": (3, 30, 0), "k": (0.3, 0.8, -1)},
    ),
    "stretched decay": (
        "a*exp(-(x/t)^b)",
        (0, 20),
        {"a": (1, 9, 0), "t": (2, 6, 1), "b": (0.4, 2, 0)},
    ),
    "resonance": (
        "a/sqrt((1 - (x/f)^2)^2 + (x/(f*Q))^2)",
        (1, 100),
        {"a": (1, 3, 0), "f": (20, 80, 1), "Q": (3, 20, 0)},
    ),
    "inhibition": (
        "v*x/(K + x + x^2/Ki)",
        (0, 50),
        {"v": (1, 9, 0), "K": (1, 5, 1), "Ki": (8, 30, 1)},
    ),
}


def laboratory_curve(name, seed):
    """x, y, the formula, and the sum of squares at the true values, which a minimum must beat."""
    rng = np.random.default_rng([seed, list(LABORATORY).index(name)])
    text, span, ranges = LABORATORY[name]
    x_unit, y_unit = 10 ** rng.uniform(-9, 9, 2)
    x, formula = np.linspace(*span, 150) * x_unit, of_text(text, (("x", "x"),))
    values = [
        rng.uniform(low, high) * x_unit**power
        for low, high, power in map(ranges.get, formula.names)
    ]
    clean = formula.outputs(np.array(values)[list(formula.order)], x[None], 1)[0] * y_unit
    noise = 0.02 * np.ptp(clean) * rng.normal(size=x.size)
    return x, clean + noise, text, noise @ noise
