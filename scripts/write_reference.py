"""Write docs/reference.md from the tools' declarations."""

from collections.abc import Sequence
from pathlib import Path

from geotools.declare.param import Parameter
from geotools.declare.tool import GROUPS, TOOLS, Tool

TARGET = Path(__file__).parents[1] / "docs" / "reference.md"
_INTRODUCTION = """\
# Reference

`make docs` writes this page from the declarations in each subject's `spec.py`.

Each option has one name in three spellings: `--cell-size 500` on the command line, `cell_size=500`
in Python, and `CELL_SIZE=500` in `qgis_process`. QGIS's dialogs and the reports show its label.
Lists take commas. Options in bold are required, and → marks a file that the tool writes.
"""


def reference() -> str:
    """Return the page."""
    shared = _shared_parameters()
    index, sections = [], []
    for group, title in GROUPS.items():
        tools = [tool for tool in TOOLS.values() if tool.group == group]
        index += [f"| [`{tool.name}`](#{tool.name}) | {tool.headline} |" for tool in tools]
        sections += [f"## {title}\n", *(_section(tool, shared) for tool in tools)]
    overview = "\n".join(["| Tool | Purpose |", "| --- | --- |", *index, ""])
    opening = [_INTRODUCTION, overview, "## Shared options\n", _options(shared)]
    return "\n".join([*opening, *sections, "## Papers\n", _papers()])


def _shared_parameters() -> list[Parameter]:
    """Return the optional parameters that five tools or more declare alike."""
    every = [parameter for tool in TOOLS.values() for parameter in tool.parameters]
    return [p for p in dict.fromkeys(every) if every.count(p) >= 5 and not p.required]


def _section(tool: Tool, shared: list[Parameter]) -> str:
    own = [parameter for parameter in tool.parameters if parameter not in shared]
    others = ", ".join(f"`{p.option}`" for p in tool.parameters if p in shared)
    parts = [f"### {tool.name}\n", _plain(tool.help) + "\n", _options(own)]
    parts.append(f"[Shared options](#shared-options): {others}.\n")
    if tool.columns:
        rows = [(f"`{name}`", _plain(f"{c.label}. {c.help}")) for name, c in tool.columns.items()]
        parts.append(_table(("Column", "Meaning"), rows))
    return "\n".join(parts)


def _options(parameters: list[Parameter]) -> str:
    rows = [(_marked(p), _plain(p.label), _plain(f"{p.help} {p.details}")) for p in parameters]
    return _table(("Option", "Label", "Meaning"), rows)


def _marked(parameter: Parameter) -> str:
    option = f"**`{parameter.option}`**" if parameter.required else f"`{parameter.option}`"
    return f"→ {option}" if parameter.kind == "output" else option


def _papers() -> str:
    citing: dict[str, list[str]] = {}
    for tool in TOOLS.values():
        for citation in tool.citations:
            citing.setdefault(citation, []).append(f"`{tool.name}`")
    rows = [(_plain(citation), ", ".join(tools)) for citation, tools in sorted(citing.items())]
    return _table(("Paper", "Cite it for"), rows)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [headings, ["---"] * len(headings), *rows])


def _plain(text: str) -> str:
    return text.strip().replace("|", "\\|").replace("<", "&lt;").replace("*", "\\*")


if __name__ == "__main__":
    TARGET.write_text(reference(), encoding="utf-8")
