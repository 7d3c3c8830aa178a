"""Run one tool: check its options, do its work, and write what was asked for."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from geotools.core.blas import one_thread
from geotools.core.columns import ColumnsRead, watching_columns
from geotools.core.parallel import placed
from geotools.core.version import SUMMARY_FORMAT, __version__
from geotools.declare.common import Split
from geotools.declare.tool import Tool
from geotools.doors.interrupts import plain_interrupts
from geotools.doors.outputs import check_outputs, write_outputs
from geotools.doors.summary import json_ready, shown_columns, shown_parameters
from geotools.doors.values import parse_options
from geotools.publish.result import Result

log = logging.getLogger(__name__)


@plain_interrupts()
def run_tool(tool: Tool, given: Mapping[str, Any], respell: Callable[[str], str] = str) -> Result:
    """Run a tool on options as any door gives them. ``respell`` rewords the notes and checks."""
    options = parse_options(tool, given)
    check_outputs(tool, options)
    work = one_thread(import_module(tool.module).run)
    with placed(*((options.jobs, options.scheduler) if isinstance(options, Split) else (1, None))):
        with watching_columns() as columns:
            result: Result = work(options)
        columns.refuse_unused(_given(tool, options))
        result.tool = tool
        result.notes = [respell(note) for note in result.notes]
        result.checks = [replace(check, message=respell(check.message)) for check in result.checks]
        result.summary = json_ready(
            {
                "format": SUMMARY_FORMAT,
                "tool": tool.name,
                "version": __version__,
                "parameters": shown_parameters(tool, options),
                "columns_read": shown_columns(tool, options, columns.roles),
                "rows": result.rows.as_dict(),
                **result.summary,
                "checks": result.checks,
                "notes": result.notes,
            }
        )
        write_outputs(tool, options, result)
    _tell(result, columns)
    return result


def _given(tool: Tool, options: Any) -> dict[str, Any]:
    """Return the texts and column names that differ from their defaults."""
    texts = {p: getattr(options, p.name) for p in tool.parameters if p.kind in ("text", "column")}
    return {p.name: text for p, text in texts.items() if text != p.default}


def _tell(result: Result, columns: ColumnsRead) -> None:
    for sentence in columns.sentences():
        log.info(sentence)
    rows = result.rows
    if rows.dropped:
        log.info(
            "Used %s of %s rows. Left out: %s.", f"{rows.used:,}", f"{rows.read:,}", rows.reasons()
        )
    for note in result.notes:
        log.info(note)
    for check in result.checks:
        if check.verdict != "pass":
            log.warning("Check %s (%s): %s", check.name, check.verdict, check.message)
