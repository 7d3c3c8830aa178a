"""A report whose charts are drawn already, so that it holds no code and can be pickled."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

from matplotlib.figure import Figure
from matplotlib.image import imread

from geotools.publish.content import Block, Chart, Report
from geotools.publish.figures import draw


@dataclass(frozen=True)
class FrozenReport:
    report: Report

    @classmethod
    def of(cls, report: Report) -> "FrozenReport":
        sections = [replace(part, blocks=_drawn(part.blocks)) for part in report.sections]
        return cls(replace(report, opening=_drawn(report.opening), sections=sections))

    def __call__(self) -> Report:
        return self.report


@dataclass(frozen=True)
class _Picture:
    png: bytes

    def __call__(self, figure: Figure) -> None:
        figure.set_layout_engine("none")
        axes = figure.add_axes((0, 0, 1, 1))
        axes.imshow(imread(io.BytesIO(self.png)))
        axes.set_axis_off()


def _drawn(blocks: Sequence[Block]) -> list[Block]:
    return [
        replace(block, draw=_Picture(draw(block).png()))
        if isinstance(block, Chart) and not isinstance(block.draw, _Picture)
        else block
        for block in blocks
    ]
