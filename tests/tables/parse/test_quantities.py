import datetime

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from pytest import approx

import senbiki as sb
from senbiki.tables.parse.columns import as_column


@pytest.fixture
def saved(tmp_path):
    def save(cells, separator=",", **options):
        frame = pd.DataFrame({"x": cells, "y": np.arange(len(cells)) ** 2 % 7})
        frame.to_csv(tmp_path / "t.csv", index=False, sep=separator)
        return sb.read(tmp_path / "t.csv", **options)

    return save


@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [
        ("10²|10³|10⁻¹|10⁰", [100, 1000, 0.1, 1], None),
        ("1|10|10²|2.5×10³|10^4|3 x 10^-2", [1, 10, 100, 2500, 1e4, 0.03], None),
        ("5%|10%|0|12.5 %", [5, 10, 0, 12.5], "%"),
        ("$1,200|$950|-$3|($2,000)", [1200, 950, -3, -2000], "$"),
        ("1.200,5 €|3 €|4,25 €", [1200.5, 3, 4.25], "€"),
        ("1.5|(2.9)|3", [1.5, -2.9, 3], None),
        ("12 mg|15 mg|1e2 mg|NA", [12, 15, 100, np.nan], "mg"),
        ("10mg|20mg|30mg", [10, 20, 30], "mg"),
        ("1 day|2 days|7 days", [1, 2, 7], "days"),
        ("2 m²|10² m²|4 m²", [2, 100, 4], "m²"),
        ("−４．５°C|20°C|37°C", [-4.5, 20, 37], "°C"),
    ],
)
def test_numbers_that_share_a_unit(saved, cells, numbers, unit):
    table = saved(cells.split("|"))
    assert as_column(table, "x").values == approx(numbers, nan_ok=True)
    for data in (table, {"x": cells.split("|"), "y": table.columns["y"]}):
        for model in (None, "a*x + b"):
            fit = sb.fit(data=data, model=model)
            assert fit.to_dict()["x_unit"] == unit
            assert sb.plot(fit).axes[-1].get_xlabel() == (f"x ({unit})" if unit else "x")
    assert not unit or f"'x' is in {unit}." in repr(sb.correlate(data=table))
    assert ("(" in cells) == ("parentheses is negative" in repr(sb.correlate(data=table)))


@pytest.mark.parametrize(
    ("cells", "wrong"),
    [
        ("500 mg|750 mg|1 g", "1 g"),
        ("5%|10%|0.2", "0.2"),
        ("1|2|3 mg|4", "3 mg"),
        ("1|2.5¹|3", "2.5¹"),
        ("1|5²|3", "5²"),
        ("1|1½|2", "1½"),
        ("1|②|3", "②"),
        ("1|(2|3", r"\(2"),
    ],
)
def test_no_cell_becomes_another_number(saved, cells, wrong):
    with pytest.raises(sb.DataError, match=f"holds the text '{wrong}'"):
        sb.fit("x", "y", data=saved(cells.split("|")))


def test_numbered_labels_stay_text(saved):
    assert "x[1b]" in sb.fit("x", "y", data=saved(["1a", "1b", "2a"] * 3)).params


def test_a_unit_in_a_stream_and_in_new_rows(saved, streaming):
    cells = [f"{i % 50} mg" for i in range(9000)]
    whole = sb.fit(data=saved(cells))
    assert whole.predict(["5 mg"]) == approx(whole.predict([5]))
    with pytest.raises(sb.DataError, match="both mg and g"):
        whole.predict(["5 g"])
    streaming(20_000)
    assert sb.fit(data=saved(cells)).headline == whole.headline
    with pytest.raises(sb.DataError, match=r"both mg and g|a number in m?g"):
        sb.fit(data=saved(cells + ["1 g"] * 9000))


@pytest.mark.parametrize("separator", [";", "\t", ","])
def test_points_that_may_mark_thousands(saved, separator):
    cells = ["850", "990", "1.200", "1.450", "1.700"]
    with pytest.raises(sb.DataError, match=r"'1.200'.*--decimal"):
        sb.fit(data=saved(cells, separator))
    assert as_column(saved(cells, separator, decimal=","), "x").values[2] == 1200
    assert as_column(saved(cells, separator, decimal="."), "x").values[2] == 1.2
    assert as_column(saved([*cells, "0.500"], separator), "x").values[2] == 1.2
    assert as_column(saved(["1", *cells[2:]]), "x").values[1] == 1.2


NIGHT, DAY = list(range(18, 30)), list(range(8, 22))


@pytest.mark.parametrize(
    "hours",
    [NIGHT, NIGHT[::-1], NIGHT * 2, [27, 19, 24, 21, 29, 18, 23, 25], list(range(5, 70)),
     [18, 19, 20, 30, 31], DAY * 2, [0, 1, 2, 4, 8, 12, 20] * 2, [0, 1, 2, 4, 8, 23] * 2],
    ids=["night", "newest first", "two subjects", "shuffled", "three days", "a pause", "by day",
         "durations", "durations with a gap"],
)  # fmt: skip
def test_clock_times_become_elapsed_time(saved, hours):
    times = [datetime.time(hour % 24) for hour in hours]
    for cells in ([f"{t:%H:%M}" for t in times], [f"{t:%I:%M %p}" for t in times], times):
        assert as_column(saved(cells), "x").values.tolist() == hours
    assert ("through midnight" in repr(sb.fit(times, hours))) == (max(hours) > 23)


def test_a_night_in_a_stream_and_in_new_rows(saved, streaming):
    seconds = np.arange(22 * 3600, 26 * 3600)
    cells = [f"{s // 3600 % 24}:{s // 60 % 60:02}:{s % 60:02}" for s in seconds]
    wanted = sb.fit(seconds, np.arange(seconds.size) ** 2 % 7)
    streaming(20_000)
    for model in (None, "slope*x + intercept"):
        fit = sb.fit(data=saved(cells), model=model)
        assert fit.params == approx(wanted.params)
        assert fit.predict(["23:00", "01:00"]) == approx(wanted.predict([82_800, 90_000]))


@pytest.mark.parametrize("hours", [range(0, 67, 6), range(30, 3000, 240), NIGHT])
def test_durations_in_a_workbook(tmp_path, hours):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["t", "y"])
        style = book.add_format({"num_format": "h:mm" if hours is NIGHT else "[h]:mm:ss"})
        for i, hour in enumerate(hours, 1):
            sheet.write(i, 0, (hour % 24 if hours is NIGHT else hour) / 24, style)
            sheet.write(i, 1, 2 * hour + 1)
    fit = sb.fit(data=tmp_path / "t.xlsx")
    assert fit.params == approx({"slope": 2, "intercept": 1}) and "t (hours)" in fit.headline


def test_durations_before_zero_in_a_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["t", "y"])
        for i, minute in enumerate([-75, -30, 0, 45, 360, 2880], 1):
            sheet.write(i, 0, minute / 1440, book.add_format({"num_format": "[h]:mm:ss"}))
            sheet.write(i, 1, 2 * minute + 1)
    fit = sb.fit(data=tmp_path / "t.xlsx")
    assert fit.params == approx({"slope": 2, "intercept": 1}) and "t (minutes)" in fit.headline
