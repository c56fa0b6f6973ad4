import numpy as np
import pandas as pd
import pytest
from scipy import stats

import senbiki as sb

STATISTICS = {
    "Mittel": np.mean,
    "Écart": lambda v: np.std(v, ddof=1),
    "標準誤差": stats.sem,
    "Итого": np.sum,
    "N": len,
    "Min": np.min,
    "Max": np.max,
    "Mediana": np.median,
}
FOOTERS = [
    ["Mittel", "Écart", "標準誤差"],
    ["Mittel"],
    ["標準誤差"],
    ["Итого", "N"],
    [*STATISTICS][::-1],
]
NAMES = ["Chad", "Peru", "Laos", "Fiji", "Oman", "Mali", "Cuba", "Togo", "Iran", "Niue"]


def summary(label, rows, statistic=None):
    columns = np.array([row[1:] for row in rows], dtype=float).T
    return [label, *(round(float(STATISTICS[statistic or label](v)), 2) for v in columns)]


def labelled(rng, labels):
    return [[label, *rng.normal([50, 7], [9, 1]).round(2).tolist()] for label in labels]


@pytest.fixture
def read(tmp_path):
    def read(rows, suffix="csv", **options):
        frame, path = pd.DataFrame(rows).rename(columns="v{}".format), tmp_path / f"t.{suffix}"
        if suffix == "xlsx":
            frame.to_excel(path, index=False)
        else:
            frame.to_csv(
                path, index=False, **{"sep": ";", "decimal": ","} if suffix == "txt" else {}
            )
        return sb.read(path, **options)

    return read


@pytest.mark.parametrize("footer", FOOTERS, ids="+".join)
@pytest.mark.parametrize("labels", [NAMES, [f"S{i}" for i in range(10)], range(10), "aaaaabbbbb"])
def test_a_footer_is_known_by_its_values(read, rng, footer, labels):
    rows = labelled(rng, labels)
    for suffix in ("csv", "txt", "xlsx"):
        table = read(rows + [summary(label, rows) for label in footer], suffix)
        assert len(table) == 10 and "Skipped line" in table.notes[-1], suffix
        assert repr(footer[0]) in table.notes[-1]
    assert len(read(rows + [summary(label, rows) for label in footer], summaries=False)) > 10


def test_a_footer_without_labels_or_with_statistics_of_several_kinds(read, rng):
    rows = labelled(rng, [f"S{i}" for i in range(10)])
    assert len(read([row[1:] for row in [*rows, summary("Итого", rows)]])) == 10
    assert len(read([*rows, [*summary("Итого", rows)[:2], 0.123]])) == 10
    assert len(read([*rows, summary("Mittel", rows), ["95% CI", 1.5, 2.5]])) == 10
    assert len(read([[i, *row] for i, row in enumerate([*rows, summary("Mittel", rows)])])) == 10


@pytest.mark.parametrize("statistic", ["Итого", "Mittel"])
@pytest.mark.parametrize("groups", [3, 900])
def test_subtotals(read, rng, statistic, groups):
    blocks = [labelled(rng, [NAMES[k % 10]] * 4) for k in range(groups)]
    rows = [row for block in blocks for row in block]
    lines = [row for b in blocks for row in [*b, summary(f"{b[0][0]} tous", b, statistic)]]
    table = read([*lines, summary(statistic, rows)])
    assert table.columns["v1"].cast(float).to_list() == [row[1] for row in rows]


def test_subtotals_named_in_a_column_of_numbers(read):
    rows = [[1, 2.1], [2, 3.9], [3, 6.2], ["Summe", 12.2]]
    assert len(read([*rows, [7, 1.5], [8, 2.5], [9, 3.5], [4, 1.0], [6, 2.0]])) == 8
    assert len(read([[k, k * k % 7] for k in range(6)] + [["Summe", 13], *rows])) == 9


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("footer", FOOTERS[:4], ids="+".join)
def test_the_footer_of_a_long_table(read, rng, streaming, footer, streamed):
    rows = sorted(labelled(rng, (f"S{i}" for i in range(9000))), key=lambda row: row[1])
    if streamed:
        streaming()
    fit = sb.fit("v1", "v2", data=read(rows + [summary(label, rows) for label in footer]))
    assert fit.inputs.rows == 9000 and "Skipped line" in repr(fit)


@pytest.mark.parametrize(
    "x", [[0, 1, 2, 3], [1, 2, 3, 4, 10], 2 ** np.arange(11), [0, 10, 20, 30, 40, 100], [1, 5, 3]]
)
def test_tidy_series_are_not_their_own_summaries(read, x):
    assert len(read([[v, 2 * v] for v in x])) == len(x)
    assert len(read([[f"S{i}", v, 2 * v] for i, v in enumerate(x)])) == len(x)


def test_a_remark_does_not_make_a_summary_of_a_step_in_a_series(read):
    assert len(read([[i / 7, "odd" * (i == 3), i / 3] for i in range(6)])) == 6


def test_a_familiar_word_settles_a_match_that_could_be_chance(read):
    rows = [["Apples", 3], ["Pears", 4], ["Plums", 2]]
    assert len(read([*rows, ["Total", 9]])) == 3
    assert len(read([*rows, ["Figs", 9]])) == 4


@pytest.mark.parametrize("label", ["Total", "SD", "Mean"])
def test_a_word_alone_does_not_make_a_summary(read, rng, label):
    assert len(read(labelled(rng, [*NAMES, label]))) == 11


def test_rows_of_data_are_seldom_taken_for_summaries(read, rng):
    lost = []
    for _ in range(150):
        values = rng.normal(10, 3, (10, rng.integers(1, 4))).round(rng.integers(3)).tolist()
        lost.append(len(read([[k, *row] for k, row in zip(NAMES, values, strict=True)])) < 10)
    assert sum(lost) <= 1


def test_no_reference_table_loses_a_row(shared):
    for path in sorted(shared.glob("*/*.csv")):
        assert not any("summaries" in note for note in sb.read(path).notes), path.name
