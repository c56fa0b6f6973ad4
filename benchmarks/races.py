"""What is timed: every verb and option, each with its table, its command line and its peer.

The calls are text, so that the same words run in this process and in a fresh one.
"""

from dataclasses import dataclass

import numpy as np
from problems import blobs, kmeans


def points(rng, rows):
    x, s = rng.uniform(0, 10, rows), rng.uniform(0.1, 0.3, rows)
    return {"x": x, "y": 1 + 2 * x + s * rng.normal(size=rows), "s": s}


def decay(rng, rows):
    x = rng.uniform(0, 10, rows)
    return {"x": x, "y": 5 * np.exp(-x / 2) + 1 + 0.2 * rng.normal(size=rows)}


def crossing(rng, rows):
    table = points(rng, rows)
    return table | {"y": table["y"] + (np.arange(rows) % 2) * (3 - table["x"])}


def plate(rng, rows):
    g, x = np.arange(rows) // 12, np.resize(np.geomspace(1e-3, 1e2, 12), rows)
    midpoint, hill = 10 ** rng.uniform(-1.5, 0.5, rows)[g], rng.uniform(0.7, 2, rows)[g]
    return {"x": x, "y": 5 + 95 / (1 + (midpoint / x) ** hill) + 2 * rng.normal(size=rows), "g": g}


def features(X, **more):
    return {f"f{j}": column for j, column in enumerate(X.T)} | more


def columns(rng, rows, width):
    X = rng.normal(size=(rows, width))
    return features(X, y=X[:, :10].sum(axis=1) + 3 * rng.normal(size=rows))


def groups(rng, rows, width, count):
    return features(blobs(rng, [rows // count] * count, width, 8)[0])


def pieces(rng, rows, width, count):
    X = blobs(rng, [rows // count] * count, width, 8)[0]
    return features(X, g=kmeans(X, count + count // 2), b=rng.integers(3, size=len(X)))


def pair(rng, rows, width):
    X, g = blobs(rng, [rows // 2] * 2, width, 4)
    return features(X, g=g)


def humps(rng, rows):
    return {"x": rng.normal(size=rows) + 4 * (rng.random(rows) < 0.3)}


def choices(rng, rows, width):
    X = rng.normal(size=(rows, width))
    utility = (X @ rng.normal(0, 0.3, width) + rng.gumbel(size=rows)).reshape(-1, 10)
    return features(X, g=np.arange(rows) // 10, y=(utility == utility.max(1)[:, None]).ravel() * 1)


@dataclass(frozen=True)
class Race:
    """`sizes` are the small and the large arguments of `make`. In the calls, each column is an
    array of its own name, and X holds f0, f1, ... `peer` is a name, an import and a call.
    """

    name: str
    make: object
    sizes: tuple
    call: str
    command: str | None
    peer: tuple | None = None


STATS, SM = "from scipy import stats", "import statsmodels.api as sm"
LINEAR, CURVE = "import sklearn.linear_model as lm", "from scipy.optimize import curve_fit"
DECAY = "lambda x, a, tau, c: a * np.exp(-x / tau) + c"
HILL = "lambda x, a, b, m, h: a + (b - a) / (1 + (m / x) ** h)"
ISOSPLIT = "isosplit6", "from isosplit6 import isosplit6", "isosplit6(X)"
DIP = (
    "LDA and diptest",
    "from diptest import diptest; import sklearn.discriminant_analysis as da; "
    "from sklearn.model_selection import cross_val_predict",
    "diptest(cross_val_predict(da.{}DiscriminantAnalysis(), X, g, method='decision_function'))",
)
XLOGIT = (
    "xlogit",
    "from xlogit import MultinomialLogit",
    "MultinomialLogit().fit(X, y, list(map(str, range(X.shape[1]))), "
    "alts=np.arange(len(X)) % 10, ids=g, verbose=0)",
)
FEW_MANY, FEW_SOME = ((100,), (1_000_000,)), ((100,), (10_000,))
TABLES = (200, 5), (1_000_000, 50)
XY = "fit -x x -y y "


def _line(name, options, flags, peer, sizes=FEW_MANY):
    return Race(name, points, sizes, f"sb.fit(x, y, {options}).stderr", XY + flags, peer)


def _penalty(name, peer, sizes=((200, 20), (100_000, 100))):
    call, command = f"sb.fit(X, y, penalty={name!r})", f"fit -y y --penalty {name}"
    return Race(name, columns, sizes, call, command, (peer, LINEAR, f"lm.{peer}().fit(X, y)"))


def _robust(name, norm):
    call = f"sm.RLM(y, sm.add_constant(x), sm.robust.norms.{norm}()).fit().bse"
    return _line(name, f"loss={name!r}", f"--loss {name}", ("statsmodels", SM, call))


def _split(name, score, kind):
    call, peer = f"sb.split(X, g, score={score!r})", (*DIP[:2], DIP[2].format(kind))
    return Race(name, pair, ((200, 5), (200_000, 30)), call, f"split --by g --score {score}", peer)


def _learn(name, options, flags, peer=None):
    call, command = f"sb.learn(X, g, y, {options}).stderr", f"learn --case g --chosen y {flags}"
    return Race(name, choices, ((2000, 5), (200_000, 20)), call, command, peer)


RACES = [
    Race(
        "correlate",
        points,
        FEW_MANY,
        "sb.correlate(x, y).pvalue",
        "correlate -x x -y y",
        ("pearsonr", STATS, "stats.pearsonr(x, y)"),
    ),
    _line("a line", "", "", ("linregress", STATS, "stats.linregress(x, y)")),
    _line(
        "sigma",
        "sigma=s",
        "--sigma s",
        ("polyfit", "", "np.polyfit(x, y, 1, w=1 / s, cov='unscaled')"),
    ),
    _line("degree 5", "degree=5", "--degree 5", ("polyfit", "", "np.polyfit(x, y, 5, cov=True)")),
    _line(
        "sigma_x",
        "sigma=s, sigma_x=s",
        "--sigma s --sigma-x s",
        (
            "odrpack",
            "from odrpack import odr_fit",
            "odr_fit(lambda x, b: b[0] + b[1] * x, x, y, [1.0, 1.0], weight_x=s**-2, weight_y=s**-2)",
        ),
        ((100,), (100_000,)),
    ),
    _robust("huber", "HuberT"),
    _robust("tukey", "TukeyBiweight"),
    _line(
        "theil-sen",
        "loss='theil-sen'",
        "--loss theil-sen",
        ("theilslopes", STATS, "stats.theilslopes(y, x)"),
        FEW_SOME,
    ),
    _line(
        "sandwich",
        "errors='sandwich'",
        "--errors sandwich",
        ("statsmodels", SM, "sm.OLS(y, sm.add_constant(x)).fit(cov_type='HC3').bse"),
    ),
    _line(
        "bootstrap",
        "errors='bootstrap'",
        "--errors bootstrap",
        (
            "bootstrap of polyfit",
            STATS,
            "stats.bootstrap((x, y), lambda x, y: np.polyfit(x, y, 1), paired=True, n_resamples=500, method='percentile')",
        ),
        FEW_SOME,
    ),
    Race(
        "many columns",
        columns,
        TABLES,
        "sb.fit(X, y).stderr",
        "fit -y y",
        (
            "polars-ds",
            "import polars as pl, polars_ds; frame = pl.DataFrame(X).with_columns(y=y)",
            "frame.select(polars_ds.lin_reg_report(*frame.columns[:-1], target='y', add_bias=True))",
        ),
    ),
    _penalty("ridge", "RidgeCV"),
    _penalty("lasso", "LassoCV"),
    _penalty("elastic-net", "ElasticNetCV"),
    Race(
        "model, with start",
        decay,
        ((1000,), (1_000_000,)),
        "sb.fit(x, y, model='a*exp(-x/tau)+c', start={'a': 3, 'tau': 1, 'c': 0}).stderr",
        "fit --model a*exp(-x/tau)+c --start a=3,tau=1,c=0",
        ("curve_fit", CURVE, f"curve_fit({DECAY}, x, y, [3, 1, 0])"),
    ),
    Race(
        "model, with bounds",
        decay,
        ((1000,), (1_000_000,)),
        "sb.fit(x, y, model='a*exp(-x/tau)+c', bounds={'tau': (0.1, 9)}).stderr",
        "fit --model a*exp(-x/tau)+c --bounds tau=0.1:9",
        (
            "curve_fit",
            CURVE,
            f"curve_fit({DECAY}, x, y, [3, 1, 0], bounds=([-np.inf, 0.1, -np.inf], [np.inf, 9, np.inf]))",
        ),
    ),
    Race(
        "by",
        plate,
        ((96,), (4608,)),
        "sb.fit(x, y, model='hill', by=g).table()",
        XY + "--model hill --by g",
        (
            "curve_fit, from a good start",
            CURVE,
            f"[curve_fit({HILL}, *well, [5, 100, 0.3, 1]) for well in zip(x.reshape(-1, 12), y.reshape(-1, 12))]",
        ),
    ),
    Race(
        "shared",
        plate,
        ((96,), (4608,)),
        "sb.fit(x, y, model='hill', by=g, shared='hill').table()",
        XY + "--model hill --by g --shared hill",
    ),
    Race("two lines", crossing, FEW_MANY, "sb.fit(x, y, lines=2)", XY + "--lines 2"),
    _split("split", "linear", "Linear"),
    _split("split, quadratic", "quadratic", "Quadratic"),
    Race(
        "audit",
        pieces,
        ((2000, 10, 6), (200_000, 30, 10)),
        "sb.audit(X, g)",
        "audit --by g --ignore b",
        ISOSPLIT,
    ),
    Race(
        "audit, beside its clustering",
        pieces,
        ((2000, 10, 6), (1_000_000, 50, 20)),
        "sb.audit(X, g)",
        None,
        (
            "KMeans",
            "from sklearn.cluster import KMeans",
            "KMeans(g.max() + 1, random_state=0).fit(X)",
        ),
    ),
    Race(
        "audit, batch",
        pieces,
        ((2000, 10, 6), (200_000, 30, 10)),
        "sb.audit(X, g, batch=b)",
        "audit --by g --batch b",
    ),
    Race(
        "cluster", groups, ((2000, 10, 5), (200_000, 30, 12)), "sb.cluster(X)", "cluster", ISOSPLIT
    ),
    Race(
        "compare",
        groups,
        ((150, 4, 3), (20_000, 10, 5)),
        "sb.compare_criteria(X)",
        "cluster --compare",
    ),
    Race(
        "modes",
        humps,
        FEW_MANY,
        "sb.modes(x)",
        "modes",
        ("diptest", "from diptest import diptest", "diptest(x)"),
    ),
    Race(
        "principal_points",
        humps,
        FEW_MANY,
        "sb.principal_points(x, 5)",
        None,
        ("KMeans", "from sklearn.cluster import KMeans", "KMeans(5).fit(x[:, None])"),
    ),
    Race("k_average", humps, FEW_MANY, "sb.k_average(x, 5)", None),
    _learn("learn", "", "", XLOGIT),
    _learn("learn, lasso", "penalty='lasso'", "--penalty lasso"),
    _learn("learn, bonanza", "loss='bonanza'", "--loss bonanza"),
    Race(
        "--out",
        points,
        FEW_MANY,
        None,
        XY + "--out out.csv",
        ("pandas", "", "t.assign(r=y - np.polyval(np.polyfit(x, y, 1), x)).to_csv('out.csv')"),
    ),
    Race(
        "--plot",
        points,
        FEW_MANY,
        "sb.plot(sb.fit(x, y)).savefig('out.png')",
        XY + "--plot out.png",
        (
            "matplotlib",
            "from matplotlib.figure import Figure",
            "f = Figure(); f.subplots().plot(x, y, '.', x, np.polyval(np.polyfit(x, y, 1), x)); f.savefig('out.png')",
        ),
    ),
    Race(
        "--report",
        points,
        FEW_MANY,
        "sb.report(sb.fit(x, y), 'out.html')",
        XY + "--report out.html",
    ),
]
