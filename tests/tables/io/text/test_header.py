import numpy as np
import pytest

import senbiki as sb


def names_of(tmp_path, header, rows, title=""):
    text = title + "".join(",".join(map(str, row)) + "\n" for row in [header, *rows])
    (tmp_path / "t.csv").write_text(text, "utf-8")
    table = sb.read(tmp_path / "t.csv")
    return list(table.columns), len(table)


@pytest.mark.parametrize("title", ["", "Soil survey\n", "Operator,A,B\n\n"])
@pytest.mark.parametrize(
    "first",
    ["S0,<0.01,<0.01", "S0,ND,ND", "S0,#DIV/0!,#DIV/0!", "S0,low,none seen", "Blank,<LOD,n.d."],
)
def test_a_first_row_without_numbers_is_not_the_header(tmp_path, rng, first, title):
    rows = [first.split(","), *([f"S{i}", *rng.random(2).round(2)] for i in range(1, 9))]
    assert names_of(tmp_path, ["id", "Pb", "Cd"], rows, title) == (["id", "Pb", "Cd"], 9)


@pytest.mark.parametrize("title", ["", "Plate 1,OD450\n"])
@pytest.mark.parametrize("whole", [False, True])
def test_a_plate(tmp_path, rng, title, whole):
    values = rng.integers(1, 13, (8, 12)) if whole else rng.random((8, 12)).round(3)
    rows = [[letter, *row] for letter, row in zip("ABCDEFGH", values, strict=True)]
    assert names_of(tmp_path, ["", *range(1, 13)], rows, title) == (
        ["column1", *map(str, range(1, 13))],
        8,
    )


@pytest.mark.parametrize(
    "header",
    ["country,2019,2020,2021", "country,2010,2020", "sample,400,410,420", "drug,1000,3000,10000",
     "sample,0h,24h,48h", "sample,1,2,3,4,5,6"],
)  # fmt: skip
@pytest.mark.parametrize("digits", [0, 1])
def test_names_that_are_numbers(tmp_path, rng, header, digits):
    names = header.split(",")
    labels = ["Chad", "Peru", "Laos", "Fiji", "Oman", "Mali"]
    rows = [[k, *(f"{v:.{digits}f}" for v in rng.uniform(1, 90, len(names) - 1))] for k in labels]
    assert names_of(tmp_path, names, rows) == (names, 6)


def test_a_first_row_of_data_is_seldom_taken_for_names(tmp_path, rng):
    def has_header(rows):
        return names_of(tmp_path, rows[0], rows[1:])[1] < len(rows)

    for most in (4, 10, 3000):
        assert not any(has_header(rng.integers(most, size=(12, 3)).tolist()) for _ in range(40))
    assert not has_header([[f"{x:g}", f"{np.exp(x):g}"] for x in np.arange(0, 1, 0.1)])
    assert not has_header([[i, 2 * i, 3 * i] for i in range(1, 9)])
