"""Run one tool: check its options, do its work, and write what was asked for."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from geotools.core.parallel import placed
from geotools.core.version import SUMMARY_FORMAT, __version__
from geotools.declare.common import Split
from geotools.declare.tool import Tool
from geotools.doors.interrupts import plain_interrupts
from geotools.doors.outputs import check_outputs, write_outputs
from geotools.doors.summary import json_ready, shown_parameters
from geotools.doors.values import parse_options
from geotools.publish.result import Result

log = logging.getLogger(__name__)


@plain_interrupts()
def run_tool(tool: Tool, given: Mapping[str, Any], respell: Callable[[str], str] = str) -> Result:
    """Run a tool on options as any door gives them. ``respell`` rewords the notes and checks."""
    options = parse_options(tool, given)
    check_outputs(tool, options)
    work = import_module(tool.module).run
    with placed(*((options.jobs, options.scheduler) if isinstance(options, Split) else (1, None))):
        result: Result = work(options)
        result.tool = tool
        result.notes = [respell(note) for note in result.notes]
        result.checks = [replace(check, message=respell(check.message)) for check in result.checks]
        result.summary = json_ready(
            {
                "format": SUMMARY_FORMAT,
                "tool": tool.name,
                "version": __version__,
                "parameters": shown_parameters(tool, options),
                "rows": result.rows.as_dict(),
                **result.summary,
                "checks": result.checks,
                "notes": result.notes,
            }
        )
        write_outputs(tool, options, result)
    _tell(result)
    return result


def _tell(result: Result) -> None:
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
