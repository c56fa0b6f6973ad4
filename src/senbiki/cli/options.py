"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="CSV or other text, xlsx, Parquet, npy, h5ad or a folder; - is standard input.",
    ),
]
By = Annotated[str, Option("--by", metavar="COL", help="The column of group labels.")]
Columns = Annotated[str | None, Option(metavar="A,B", help="Use only these columns.")]
Ignore = Annotated[str | None, Option(metavar="A,B", help="Leave these columns out.")]
Alpha = Annotated[float, Option(help="The chance of splitting one hill by mistake.")]
External = Annotated[
    bool, Option("--external", help="The labels were not derived from these columns.")
]
Criterion = Annotated[
    str, Option(metavar="NAME", help="What decides: valley, ui1, ui2, ui3 or mixture.")
]
Score = Annotated[str, Option(metavar="NAME", help="The discriminant: linear or quadratic.")]
Batch = Annotated[str | None, Option(metavar="COL", help="Test again within each batch.")]
UseRep = Annotated[
    str | None,
    Option(
        "--use-rep", "--use_rep", metavar="KEY", help="In an h5ad file, the coordinates to use."
    ),
]
Derive = Annotated[
    list[str] | None,
    Option(metavar="EXPR", help="Work out a formula in the results; may be repeated."),
]
Seed = Annotated[int, Option(help="Fixes every random choice.")]

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Out = Annotated[
    Path | None,
    Option(metavar="FILE", help="Write the rows with their results: csv, xlsx, parquet or h5ad."),
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Save a picture: png, svg or pdf.")]

Report = Annotated[Path | None, Option(metavar="FILE", help="Write a report to send, as html.")]
KeyAdded = Annotated[
    str | None,
    Option(
        "--key-added", "--key_added", metavar="NAME", help="The name of the column that --out adds."
    ),
]

Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The text's encoding, if names come out garbled.")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook to read.")]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row holds names.")
]
Multiline = Annotated[
    bool | None, Option("--multiline/--no-multiline", help="Whether quoted cells may span lines.")
]
Summaries = Annotated[
    bool | None,
    Option("--summaries/--no-summaries", help="Whether rows may be totals or means, to leave out."),
]
Decimal = Annotated[
    str | None, Option(metavar="MARK", help="The decimal mark, where 1,234 reads two ways.")
]
Dates = Annotated[
    str | None, Option(metavar="ORDER", help="dmy, mdy or ymd, where 01/02/03 reads several ways.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers read the file.")
]
