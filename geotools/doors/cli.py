"""The command line door. It imports no scientific package until a tool runs."""

import argparse
import logging
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from geotools.core.errors import InputError
from geotools.core.version import __version__
from geotools.declare.param import Parameter
from geotools.declare.tool import GROUPS, TOOLS, Tool
from geotools.doors.interrupts import plain_interrupts
from geotools.doors.startup import load

_COMMANDS = {
    "demo": "Write the sample data to a folder and run the examples on it.",
    "doctor": "Report the versions and the health of this installation.",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        settings |= {"allow_abbrev": False, "formatter_class": argparse.RawDescriptionHelpFormatter}
        super().__init__(**settings)
        # Otherwise a list that starts with a negative number, such as -122.5,48.9, is an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 0, 2 for bad input, or 130 after Ctrl-C."""
    try:
        given = vars(_parser().parse_args(arguments))
        _run(given.pop("command"), given)
    except InputError as error:
        print(f"geotools: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("geotools: Interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as ``head``, has seen enough.
        sys.stdout = None
    return 0


@plain_interrupts()
def _run(command: str, given: dict[str, Any]) -> None:
    from geotools.doors.terminal import reporting

    with reporting(logging.WARNING if given.pop("quiet", False) else logging.INFO):
        if command == "demo":
            from geotools.doors.demo import run_demo

            run_demo(given["folder"], given["only"])
        elif command == "doctor":
            from geotools.doors.doctor import health, versions

            print(versions())
            print(health())
        else:
            _run_tool(TOOLS[command], given)


def _run_tool(tool: Tool, given: dict[str, Any]) -> None:
    load(tool)
    from geotools.doors.run import run_tool
    from geotools.tables.csv_writing import csv_pieces

    result = run_tool(tool, given)
    if not any(given[p.name] for p in tool.parameters if p.kind == "output"):
        # As bytes, so that the table is UTF-8 whatever the locale.
        sys.stdout.buffer.writelines(piece.encode() for piece in csv_pieces(result.table))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="geotools",
        usage="geotools TOOL [options]",
        description=_overview(),
        epilog="'geotools TOOL --help' describes a tool.",
    )
    parser.add_argument("--version", action="version", version=f"geotools {__version__}")
    commands = parser.add_subparsers(
        dest="command", required=True, prog="geotools", metavar="TOOL", help=argparse.SUPPRESS
    )
    for tool in TOOLS.values():
        required = " ".join(f"{p.option} {_placeholder(p)}" for p in tool.parameters if p.required)
        command = commands.add_parser(
            tool.name,
            usage=f"%(prog)s {required} [options]",
            description=tool.help,
            epilog="With no output named, the table is printed as CSV.",
        )
        _add_parameters(command, tool)
    demo = commands.add_parser("demo", description=_COMMANDS["demo"])
    demo.add_argument("folder", type=Path, help="where the sample data and the results go")
    demo.add_argument("--only", choices=TOOLS, metavar="TOOL", help="run this tool's example alone")
    commands.add_parser("doctor", description=_COMMANDS["doctor"])
    return parser


def _overview() -> str:
    sections = {
        title: {tool.name: tool.headline for tool in TOOLS.values() if tool.group == group}
        for group, title in GROUPS.items()
    }
    return "\n\n".join(
        f"{title}:\n" + "\n".join(f"  {name:22}{headline}" for name, headline in entries.items())
        for title, entries in (sections | {"Other commands": _COMMANDS}).items()
    )


def _add_parameters(command: argparse.ArgumentParser, tool: Tool) -> None:
    outputs = command.add_argument_group("outputs")
    advanced = command.add_argument_group("advanced options")
    for parameter in tool.parameters:
        group = advanced if parameter.advanced else command
        add = (outputs if parameter.kind == "output" else group).add_argument
        described = f"{parameter.label}. {parameter.help} {parameter.details}".replace("%", "%%")
        if parameter.kind == "flag":
            add(parameter.option, action="store_true", help=described)
        else:
            add(parameter.option, metavar=_placeholder(parameter), help=described)
    advanced.add_argument("--quiet", action="store_true", help="Show warnings and errors only.")


def _placeholder(parameter: Parameter) -> str:
    word = "FILE" if parameter.content else parameter.kind.upper()
    return f"{word},..." if parameter.many else word
