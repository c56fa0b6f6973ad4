"""Each line of a file is a header, a row, part of a quoted cell, or named as skipped."""

import csv
import io
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import senbiki as sb
from senbiki.tables.passes.loading import loaded

STRAYS = ['"', 'pipe 2"', '"a 3\\" pipe"', '"so-called', '3" by 4"', "# 3", "ok", "ok", "fine", ""]
WRITTEN = ["two\nlines", 'said "no"\n\nand left', "a,b;c", '"', "\nlate", "1\n2", "ok", "ok", "#1"]


def named_lines(notes):
    spans = re.findall(r"Skipped lines? ((?:[0-9–]+,? ?)+),", " ".join(notes))
    ends = [span.split("–") for span in re.findall("[0-9–]+", " ".join(spans))]
    return {line for two in ends for line in range(int(two[0]), int(two[-1]) + 1)}


@st.composite
def files(draw, most_rows=30):
    """A file's text, its x and y, the lines that are no rows, and the notes if they are exact."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    separator, typed = draw(st.sampled_from(",;\t|")), draw(st.booleans())
    count, place = draw(st.integers(most_rows // 5, most_rows)), draw(st.integers(0, 2))
    x, y = rng.integers(1000, 9999, (2, count)) / 100
    notes = rng.choice(STRAYS if typed else WRITTEN, count).tolist()
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))

    def record(first, second, note):
        cells = [str(first), str(second)]
        cells.insert(place, note)
        csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerow(cells)
        return separator.join(cells) if typed else text.getvalue().removesuffix("\r\n")

    parts = [
        (title, False) for title in draw(st.sampled_from([[], ['The 5" run', ""], ["# by me"]]))
    ]
    parts.append((record("x", "y", "note"), True))
    for row in zip(x, y, notes, strict=True):
        parts.append((record(*row), True))
        if rng.random() < 3 / count:
            parts.append((str(rng.choice(["", '# paused, 2" lower', "## later"])), False))
    if draw(st.booleans()):
        parts.append((record(f"{x.sum():.2f}", f"{y.sum():.2f}", "Insgesamt"), False))
    if draw(st.booleans()):
        parts.append(("Measured on Monday", False))
    ends = np.cumsum([part.count("\n") + 1 for part, _ in parts])
    skipped = {int(end) for end, (part, kept) in zip(ends, parts, strict=True) if part and not kept}
    text = "\n".join(part for part, _ in parts) + draw(st.sampled_from(["", "\n"]))
    text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return text, x, y, skipped, None if typed else notes


def check(path, text, x, y, skipped, notes):
    path.write_bytes(text.encode())
    table = loaded(sb.read(path))
    assert table.columns["x"].cast(float).to_list() == x.tolist()
    assert table.columns["y"].cast(float).to_list() == y.tolist()
    assert notes is None or table.columns["note"].to_list() == [note.strip(" ") for note in notes]
    fit = sb.fit("x", "y", data=path)
    assert fit.params == pytest.approx(sb.fit(x, y).params)
    assert named_lines(fit.to_dict()["notes"]) == skipped


@settings(max_examples=150)
@given(file=files())
def test_every_row_comes_back_and_every_other_line_is_named(tmp_path_factory, file):
    check(tmp_path_factory.getbasetemp() / "lines.csv", *file)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(file=files(most_rows=900))
def test_the_same_holds_when_streamed(tmp_path_factory, streaming, file):
    streaming(2500)
    check(tmp_path_factory.getbasetemp() / "lines.csv", *file)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "t.csv").write_text(text, "utf-8")
        table = sb.read(tmp_path / "t.csv", **options)
        return {name: cells.to_list() for name, cells in table.columns.items()}

    return read


@pytest.mark.parametrize("stray", ['"', '"a 3\\" pipe"', 'pipe 2"'])
@pytest.mark.parametrize("separator", [",", "   "])
def test_two_stray_quotes_join_no_rows(read, stray, separator):
    rows = [[str(i), stray if i in (3, 8) else "ok"] for i in range(12)]
    table = read("".join(separator.join(row) + "\n" for row in [["x", "note"], *rows]))
    assert table["x"] == [str(i) for i in range(12)]
    assert table["note"][3] == {'"a 3\\" pipe"': 'a 3" pipe'}.get(stray, stray)


def test_two_ditto_marks_on_one_line(read):
    assert read('site,x,note,y\nA,1,ok,2\n",2,",4\nB,3,ok,5\n')["y"] == ["2", "4", "5"]


def test_a_quote_that_reads_two_ways_names_the_option(read):
    text = 'x,note\n1,ok\n2,"big\n3,small"\n4,ok\n'
    with pytest.raises(sb.DataError, match=r"line 3 of t.csv closes on line 4.*--multiline"):
        read(text)
    assert read(text, multiline=True)["x"] == ["1", "2", "4"]
    assert read(text, multiline=False)["x"] == ["1", "2", "3", "4"]


def test_an_error_counts_the_lines_inside_cells(tmp_path):
    (path := tmp_path / "t.csv").write_text('x,y,"a\nnote"\n1,2,"b\nc"\n2,3,d\n3,?!,e\n4,4,f\n')
    with pytest.raises(sb.DataError, match=r"data row 3 \(line 6"):
        sb.fit("x", "y", data=path)


@pytest.mark.parametrize(
    "labels", [["# 1", "# 2", "# 3", "# 4"], ["1", "2", "# 3", "4"], ["# 1", "b", "c", "d"]]
)
def test_a_row_may_begin_with_a_number_sign(read, labels):
    rows = "".join(f"{label},{i},{i * i}\n" for i, label in enumerate(labels))
    assert read(f"# by me\nid,x,y\n{rows}# a,1,b\n")["id"] == labels


@pytest.mark.parametrize("cell", ["########", "#DIV/0!"])
def test_a_cell_that_a_spreadsheet_could_not_show_is_missing(tmp_path, cell):
    (path := tmp_path / "t.csv").write_text(f"x,y\n{cell},1\n1,2\n{cell},7\n2,4\n3,6.5\n")
    assert sb.fit(data=path).dropped == (0, 2)


def test_six_thousand_columns(read):
    names = [f"a rather long name of a gene {j}" for j in range(6000)]
    values = np.random.default_rng(0).normal(size=(30, 6000))
    rows = [",".join(map(str, row)) for row in [names, *values.tolist()]]
    table = read("\n".join(rows))
    assert list(table) == names and table[names[-1]] == list(map(str, values[:, -1].tolist()))
