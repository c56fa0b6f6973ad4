"""The accuracy and coverage of `fit`."""

import nist
import numpy as np
from curves import LABORATORY, laboratory_curve
from harness import in_processes, run, share, table

import senbiki as sb


def accuracy(seed, effort):
    if linear := nist.certified("linear"):
        nonlinear = nist.certified("nonlinear")
        params, errors = np.min([nist.fit_linear(problem) for problem in linear.values()], axis=0)
        typed = np.min([nist.fit_formula(problem)[:2] for problem in linear.values()], axis=0)
        runs = [
            (name, *nist.fit_formula(p, start))
            for name, p in nonlinear.items()
            for start in p["starts"]
        ]
        found = sum(nist.fit_formula(problem)[2] for problem in nonlinear.values())
        worst = min(r[1] for r in runs), min(r[2] for r in runs if r[0] != "Lanczos1")
        table(
            "The fewest digits that agree with NIST",
            ["problems", "parameters", "errors"],
            [
                [f"{len(linear)} linear", f"{params:.1f}", f"{errors:.1f}"],
                [f"{len(linear)} linear, as formulas", *(f"{d:.1f}" for d in typed)],
                [f"{len(runs)} nonlinear runs", *(f"{d:.1f}" for d in worst)],
            ],
        )
        print(f"\nWith no start, the certified minimum is found on {found} of {len(nonlinear)}.")
    jobs = [(name, 1000 * seed + s) for name in LABORATORY for s in range(round(25 * effort))]
    reached = share(in_processes(_reached, jobs))
    print(f"\nWith no start, laboratory curves reach their minimum in {reached}.")


def _reached(name, seed):
    x, y, model, true_rss = laboratory_curve(name, seed)
    try:
        return sb.fit(x, y, model=model).rss <= true_rss
    except sb.DataError:
        return False


def _kinds(rng, rows=1000):
    """By name: x, y, the options and the true parameters, each under its own assumptions."""
    x, noise, heavy = rng.uniform(0, 10, rows), rng.normal(size=rows), rng.standard_t(3, rows)
    X, line, curve = rng.normal(size=(rows, 3)), 2 * x + 1, 5 * np.exp(-x / 2) + 1
    blurred, both = x + 0.1 * rng.normal(size=rows), {"sigma": 0.3, "sigma_x": 0.1}
    decay = {"model": "exponential"}
    key = np.arange(rows) % 4
    shared = {"by": key, "shared": "slope"}
    return {
        "line": (x, line + noise, {}, [2, 1]),
        "a σ for each point": (x, line + noise * (1 + x), {"sigma": 1 + x}, [2, 1]),
        "relative weights": (x, line + noise * (1 + x), {"weights": 9 / (1 + x) ** 2}, [2, 1]),
        "cubic": (x, line + noise, {"degree": 3}, [1, 2, 0, 0]),
        "three columns": (X, X[:, 0] + noise, {}, [0, 1, 0, 0]),
        "exponential": (x, curve + noise, decay, [5, 2, 1]),
        "York's line": (blurred, line + 0.3 * noise, both, [2, 1]),
        "orthogonal distance": (blurred, curve + 0.3 * noise, decay | both, [5, 2, 1]),
        "Huber": (x, line + heavy, {"loss": "huber"}, [2, 1]),
        "Tukey": (x, line + heavy, {"loss": "tukey"}, [2, 1]),
        "Theil–Sen": (x, line + heavy, {"loss": "theil-sen"}, [2, 1]),
        "sandwich": (x, line + noise * x, {"errors": "sandwich"}, [2, 1]),
        "bootstrap": (x, line + noise * x, {"errors": "bootstrap"}, [2, 1]),
        "Huber, with errors in x": (blurred, line + 0.3 * noise, both | {"loss": "huber"}, [2, 1]),
        "shared": (x, line + key + noise, shared, [2, 1]),
        "shared, Huber": (x, line + key + heavy, shared | {"loss": "huber"}, [2, 1]),
        "shared, sandwich": (x, line + key + noise * x, shared | {"errors": "sandwich"}, [2, 1]),
    }


def _covered(seed):
    covered = []
    for x, y, options, truth in _kinds(np.random.default_rng(seed)).values():
        fit = sb.fit(x, y, **options)
        low, high = np.transpose(list((fit[0] if "by" in options else fit).interval().values()))
        covered.append(np.mean((low <= truth) & (truth <= high)))
    return covered


def _warned(rows, seed):
    return bool(sb.fit(*np.random.default_rng([rows, seed]).normal(size=(2, rows))).warnings)


def coverage(seed, effort):
    seeds = [(10_000 * seed + s,) for s in range(round(3000 * effort))]
    rates = np.mean(in_processes(_covered, seeds), axis=0)
    rows = [
        [kind, f"{rate:.1%}"]
        for kind, rate in zip(_kinds(np.random.default_rng(0)), rates, strict=True)
    ]
    table(f"95% intervals at 1,000 rows, over {len(seeds):,} runs", ["fit", "coverage"], rows)
    rows = [
        [n, share(in_processes(_warned, [(n, *s) for s in seeds]))] for n in (10, 30, 100, 1000)
    ]
    table("Warnings on clean normal data", ["rows", "runs with any"], rows)


if __name__ == "__main__":
    run(__doc__, {"accuracy": accuracy, "coverage": coverage})
