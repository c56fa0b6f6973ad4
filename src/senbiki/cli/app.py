"""The commands. Each passes its flags to a verb and hands the result to the outputs."""

import io
import sys
from typing import Annotated

import typer
from typer import Option

import senbiki as sb
from senbiki.cli import options as opt
from senbiki.cli.commands import EachFlagOnce, on_a_file
from senbiki.cli.fit import EPILOG, correlate, fit
from senbiki.cli.groups import audit, cluster, modes, split
from senbiki.cli.learn import learn
from senbiki.cli.outputs import Outputs
from senbiki.core.results.charset import SPELL_OUT, encodable

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"senbiki {sb.__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Draw lines through data (fit, learn) and between data (split, audit, cluster, modes)."""


@app.command(cls=EachFlagOnce)
def demo(
    json: opt.Json = False, out: opt.Out = None, plot: opt.Plot = None, report: opt.Report = None
) -> None:
    """Draw both kinds of line, on measurements of penguins."""
    from senbiki.cli.demo import PENGUINS, run_demo

    run_demo(Outputs(str(PENGUINS), json, out, plot, report))


app.command(cls=EachFlagOnce, epilog=EPILOG)(on_a_file(fit))
for verb in (correlate, split, audit, cluster, modes, learn):
    app.command(cls=EachFlagOnce)(on_a_file(verb))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELL_OUT)
    try:
        app(prog_name="senbiki")
    except sb.DataError as error:
        _refuse(str(error))
    except OSError as error:  # as when standard output goes to a full disk
        _refuse(f"{error}. Check the disk, and run this again.")
    except MemoryError:
        _refuse("There is not enough memory for this. Use fewer columns or rows, or allow more.")


def _refuse(message: str) -> None:
    from senbiki.core.results.text import inert

    print(f"senbiki: {encodable(inert(message), sys.stderr)}", file=sys.stderr)
    sys.exit(2)
