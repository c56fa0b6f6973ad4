"""What every command on a file shares: its flags for reading and for output."""

import inspect
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from typer.core import TyperCommand

import senbiki as sb
from senbiki.cli import options as opt
from senbiki.cli.outputs import Outputs
from senbiki.cli.progress import showing_progress

if TYPE_CHECKING:
    from senbiki.core.results.base import Result

Verb = Callable[..., "Result"]


class EachFlagOnce(TyperCommand):
    """A command that refuses a second value for a flag, where Typer would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for flag, count in Counter(given).items():
            if count > 1 and not (flag.multiple or getattr(flag, "is_flag", False)):
                raise sb.DataError(
                    f"{flag.opts[0]} is given twice. Give it once, with commas between the items "
                    "if it takes a list."
                )
        return super().parse_args(ctx, args)


def with_flags_of(*lists: Callable[..., None]) -> Callable[[Verb], Verb]:
    """A verb's `**flags` stand for the parameters of these functions."""

    def widen(verb: Verb) -> Verb:
        *own, _ = _parameters(verb)
        _sign(verb, own + [flag for flags in lists for flag in _parameters(flags)])
        return verb

    return widen


def _parameters(func: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(func).parameters.values())


def _sign(func: Callable[..., Any], parameters: list[inspect.Parameter]) -> None:
    """Typer reads a command's flags from its signature."""
    vars(func)["__signature__"] = inspect.Signature(parameters)


def on_a_file(verb: Verb) -> Callable[..., None]:
    """A command that reads FILE, gives `verb` the table and its own flags, and emits the result."""

    def command(
        file: opt.File,
        *,
        json: opt.Json = False,
        out: opt.Out = None,
        plot: opt.Plot = None,
        report: opt.Report = None,
        key_added: opt.KeyAdded = None,
        sheet: opt.Sheet = None,
        header: opt.Header = None,
        decimal: opt.Decimal = None,
        dates: opt.Dates = None,
        encoding: opt.Encoding = None,
        multiline: opt.Multiline = None,
        summaries: opt.Summaries = None,
        scheduler: opt.Scheduler = None,
        **flags: Any,
    ) -> None:
        outputs = Outputs(file, json, out, plot, report, key_added)
        outputs.check("--save", flags.get("save"), (".json",))
        with showing_progress():
            table = sb.read(
                file,
                sheet=sheet,
                header=header,
                decimal=decimal,
                dates=dates,
                encoding=encoding,
                multiline=multiline,
                summaries=summaries,
                scheduler=scheduler,
            )
            outputs.emit(verb(table, **flags), table)

    file, *shared, _ = _parameters(command)
    _sign(command, [file, *_parameters(verb)[1:], *shared])
    command.__name__, command.__doc__ = verb.__name__, verb.__doc__
    return command
