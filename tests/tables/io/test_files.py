"""A file as people save it reads as the clean one does, or gives a message that says why not."""

import datetime
import gzip

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import senbiki as sb

CLEAN = "time,volts\n0,0\n1,2\n2,4.5\n3,6\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": EUROPEAN,
    "spaces and decimal commas": EUROPEAN.replace(";", " "),
    "quoted decimal commas": CLEAN.replace("4.5", '"4,5"'),
    "aligned": "  time   volts\n     0     0\n     1 2\n     2     4.5  \n     3     6\n",
    "space after commas": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.split()),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + EUROPEAN,
    "title": "Run 5, second try\n\n" + CLEAN,
    "details": "Operator,A\nRate,100\n\n" + CLEAN,
    "units": CLEAN.replace("volts\n", "volts\n(s),mV\n"),
    "bare units": "Run 5\n" + CLEAN.replace("volts\n", "volts\ns,V\n"),
    "comments": "# made by hand\n" + CLEAN.replace("2\n", "2\n# paused, then 5,6\n#again\n"),
    "NumPy header": "# " + CLEAN.replace(",", " "),
    "R row names": '"time" "volts"\n"a" 0 0\n"b" 1 2\n"c" 2 4.5\n"d" 3 6\n',
    "empty rows": "\n" + CLEAN.replace("2\n", "2\n\n,\n  \n") + ",\n,",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "letter case": CLEAN.upper(),
    "totals": "id,time,volts\na,0,0\nb,1,2\nc,2,4.5\nd,3,6\nTotal,6,12.5\n",
    "remark below": CLEAN + "\nMeasured on Monday\n",
    "odd digits": CLEAN.replace("4.5", "４．５").replace("0,0", "0,−0"),
    "missing": CLEAN + "4,NA\n,7\n5,-\n",
    "thousands": 'time,volts\n0,"1,000.0"\n1,"1,002"\n2,"1,004.5"\n3,"1,006"\n',
    "thousands points": "time;volts\n0;1.000\n1;1 002\n2;1.004,5\n3;1.006\n",
    "huge integers": "time,volts\n"
    + "".join(f"{2**60 + i},{y}\n" for i, y in enumerate([0, 2, 4.5, 6])),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="run.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def assert_the_line(fit):
    assert (fit.params["slope"], fit.rss, fit.dof) == approx((2.05, 0.175, 2))


@pytest.mark.parametrize("kind", SAME)
def test_text_as_people_save_it(saved, kind):
    assert_the_line(sb.fit("time", "volts", data=saved(SAME[kind])))


def test_no_header(saved):
    fit = sb.fit(data=saved(CLEAN.partition("\n")[2]))
    assert_the_line(fit)
    assert "no header" in repr(fit)
    assert_the_line(sb.fit(data=sb.read(saved("2023,2024\n" + CLEAN[11:]), header=True)))


def test_names_that_are_numbers(saved, rng):
    frame = pd.DataFrame(rng.normal(size=(40, 3)))
    for names in ([0, 1, 2], [400, 410, 420]):
        text = frame.set_axis(names, axis=1).assign(kind=["a", "b"] * 20).to_csv(index=False)
        assert sb.audit(saved(text), "kind").columns == tuple(map(str, names))


def test_one_column_of_decimal_commas(saved):
    assert sb.principal_points(saved("mass\n1,5\n2,25\n3\n4,25\n"), 1) == approx([2.75])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("電圧の測定値", "utf-8"),
        ("電圧の測定値", "utf-16"),
        ("電圧の測定値", "cp932"),
        ("Größe", "cp1252"),
        ("température", "cp1252"),
        ("電圧", "cp932"),
        ("Москва", "cp1251"),
        ("hőmérséklet", "cp1250"),
        ("电压测量值", "gbk"),
        ("온도", "cp949"),
    ],
)
def test_encodings(saved, name, encoding):
    digits = "".join(f"{i},{i * 1.37:.2f}\n" for i in range(300))
    fit = sb.fit(saved(f"t,{name}\n{digits}", encoding=encoding))
    assert fit.columns == ("t", name) and ("taken to be in" in repr(fit)) == (encoding != "utf-8")
    assert_the_line(
        sb.fit("time", name, data=saved(CLEAN.replace("volts", name), encoding=encoding))
    )


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", '"%B %d, %Y"', "%Y年%m月%d日",
     "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M", "%m/%d/%Y %I:%M %p"],
)  # fmt: skip
def test_dates(saved, spelling):
    days = pd.date_range("2024-02-27", periods=4).strftime(spelling)
    rows = "".join(f"{day},{y}\n" for day, y in zip(days, [0, 2, 4.5, 6], strict=True))
    fit = sb.fit(data=saved("day,volts\n" + rows))
    assert_the_line(fit)
    assert "days since 2024-02-27" in fit.headline


def test_what_reads_two_ways_is_not_guessed(saved):
    days = saved("day,volts\n01/02/2024,0\n02/02/2024,2\n03/02/2024,4.5\n04/02/2024,6\n")
    with pytest.raises(sb.DataError, match="--dates"):
        sb.fit(data=days)
    assert_the_line(sb.fit(data=sb.read(days, dates="dmy")))
    commas = saved("x\ty\n0\t1,000\n1\t3,000\n2\t5,500\n3\t7,000\n")
    with pytest.raises(sb.DataError, match=r"'1,000' in data row 1 \(line 2.*--decimal"):
        sb.fit(data=commas)
    assert_the_line(sb.fit(data=sb.read(commas, decimal=",")))
    assert sb.fit(data=sb.read(commas, decimal=".")).params["slope"] == approx(2050)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("time,volts\n", "no rows of data"),
        ("Title\n\n" + CLEAN.replace("4.5", "4.5x"), r"'volts' holds the text '4.5x' .*line 6"),
        (CLEAN.replace("0,0", "0,zero"), "'zero' in data row 1"),
        ("kind,volts\na,oops\na,1\nb,2\nb,3\n", "1 column of numbers"),
        (CLEAN.replace("4.5", "4,5"), "Line 4 .* more fields"),
        (CLEAN.replace(",", " ").replace("2 4.5", "  4.5"), "Line 4 .* fewer fields"),
        (CLEAN.replace("1,2", '1,"2'), "holds the text '\"2' .*line 3"),
        ("a,b,c\n1,2,3\n2,3,5\n", "-x and -y"),
    ],
)
def test_broken_text_names_its_cause(saved, text, message):
    with pytest.raises(sb.DataError, match=message):
        sb.fit(data=saved(text))


def test_a_slip_in_the_first_row_is_not_taken_for_a_header(saved):
    with pytest.raises(sb.DataError, match="'oops' in data row 1"):
        sb.modes(saved("kind,volts\na,oops\na,1\nb,2\nb,3\n"))


def test_workbook(tmp_path):
    path = tmp_path / "run.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Nothing here")
        sheet = book.add_worksheet("Run")
        sheet.write(1, 1, "A title")
        sheet.write_row(3, 1, ["day", "amps"])
        for i, y in enumerate([0, 2e-12, 4.5e-12, 6e-12, "n/a"]):
            sheet.write_row(4 + i, 1, [datetime.date(2024, 1, 1 + i), y])
    fit = sb.fit(data=path)
    assert fit.params["slope"] == approx(2.05e-12, rel=1e-12, abs=0)
    assert fit.dropped == (4,)


def test_several_sheets_need_a_choice(saved, tmp_path):
    frame = pd.read_csv(saved(CLEAN))
    with pd.ExcelWriter(path := tmp_path / "runs.xlsx", engine="xlsxwriter") as book:
        (frame * [1, 2]).to_excel(book, sheet_name="First", index=False)
        frame.to_excel(book, sheet_name="Second", index=False)
    with pytest.raises(sb.DataError, match=r"'First', 'Second'.*--sheet"):
        sb.read(path)
    assert_the_line(sb.fit(data=sb.read(path, sheet="second")))


def test_binary_formats(saved, tmp_path):
    frame = pd.read_csv(saved(CLEAN))
    frame.assign(tags=[[1], [], [2, 3], None]).to_parquet(tmp_path / "run.parquet")
    np.save(tmp_path / "run.npy", frame.to_numpy())
    np.save(tmp_path / "named.npy", frame.to_records(index=False))
    (tmp_path / "run.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    for name in ("run.parquet", "run.npy", "named.npy", "run.csv.gz"):
        assert_the_line(sb.fit(data=tmp_path / name))
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-9])
        with pytest.raises(sb.DataError, match=name):
            sb.read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "option", "message"),
    [
        ("t.csv", {"sheet": "a"}, "no sheet to choose"),
        ("t.parquet", {"header": False}, "no header to choose"),
        ("folder", {"encoding": "cp932"}, "no encoding to choose"),
        ("t.xlsx", {"encoding": "cp932"}, "no encoding to choose"),
        ("t.xlsx", {"sheet": 0}, "no sheet 0. It has 'Sheet1'"),
        ("t.csv", {"header": 0}, "True or False"),
        ("t.csv", {"decimal": ""}, "no decimal mark"),
    ],
)
def test_no_option_is_ignored(saved, tmp_path, name, option, message):
    frame = pd.read_csv(saved(CLEAN))
    (tmp_path / "folder").mkdir()
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    for parquet in ("t.parquet", "folder/t.parquet"):
        frame.to_parquet(tmp_path / parquet)
    assert_the_line(sb.fit(data=tmp_path / name))
    with pytest.raises(sb.DataError, match=message):
        sb.read(tmp_path / name, **option)


@pytest.mark.parametrize("order", "<>")
def test_damaged_text_in_an_npy_file_is_refused(tmp_path, order):
    np.save(path := tmp_path / "t.npy", np.array([("温",), ("b",)], [("g", f"{order}U1")]))
    assert list(sb.read(path).columns["g"]) == ["温", "b"]
    path.write_bytes(path.read_bytes()[:-4] + b"\x11" * 4)
    with pytest.raises(sb.DataError, match="not a whole"):
        sb.read(path)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, {}]), allow_pickle=True)
    with pytest.raises(sb.DataError, match="plain values"):
        sb.read(tmp_path / "objects.npy")


@given(
    pieces=st.lists(
        st.sampled_from([*'\n\n\n,,;\t "#', "1", "2.5", "3,5", "x", "NA", "1/2/2024", "é", "sum"]),
        max_size=40,
    )
)
def test_any_text_gives_a_result_or_a_data_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes("".join(pieces).encode())
    try:
        fit = sb.fit(data=path)
    except sb.DataError as error:
        assert str(error).endswith(".")
    else:
        assert np.isfinite(fit.params["slope"])


def test_a_named_encoding_is_used_and_a_wrong_one_is_refused(saved):
    path = saved(CLEAN.replace("volts", "масса"), encoding="cp1251")
    assert_the_line(sb.fit("time", "масса", data=sb.read(path, encoding="cp1251")))
    for wrong in ("utf-8", "klingon"):
        with pytest.raises(sb.DataError, match=f"not text in {wrong}"):
            sb.read(path, encoding=wrong)
