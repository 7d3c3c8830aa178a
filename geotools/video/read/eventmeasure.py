"""SeaGIS EventMeasure's points: a row for each fish or school that a person marked."""

import numpy as np
import pandas as pd

from geotools.core.columns import note_roles
from geotools.declare.param import Source
from geotools.tables.reading import read_table
from geotools.tables.table import Table
from geotools.video.read.collector import Collector
from geotools.video.read.fields import (
    MOST_FRAMES,
    MOST_IN_A_ROW,
    bounded,
    hashed,
    optional_text,
    require_filled,
)
from geotools.video.read.labels import is_unidentified

_RANKS = {"Family": "Unknown", "Genus": "Unknown", "Species": "spp"}


def read_eventmeasure(source: Source, label: str, collector: Collector) -> None:
    """Add the points in each sample's timed period, under family, genus and species together."""
    table = read_table(source, label)
    collector.skip_footer(table)
    opcode, file, frame, number = map(table.require, ("OpCode", "Filename", "Frame", "Number"))
    note_roles(table.name, {"video": opcode, "file": file, "frame": frame, "count": number})
    video = table.text(opcode)
    require_filled(table, opcode, video.isna())
    video, outside = _samples(table, video, collector)
    for name in video[~outside].unique():
        collector.video(name)
    ranks = pd.DataFrame({rank: table.names(table.require(rank)) for rank in _RANKS})
    counts = bounded(table, number, 0, MOST_IN_A_ROW, whole=True)
    unnamed = ranks["Family"].isna() & ranks["Genus"].isna()
    kept = collector.keep(
        {"outside the period": outside, "no family": unnamed, "no number": np.isnan(counts)}
    )
    table, ranks = table.where(kept), ranks[kept].fillna(_RANKS)
    frames = bounded(table, frame, 0, MOST_FRAMES, whole=True)
    require_filled(table, frame, np.isnan(frames))
    taxon = ranks["Family"].str.cat(ranks[["Genus", "Species"]], sep=" ")
    vague = ranks[["Family", "Genus"]].map(is_unidentified).all(axis=1).astype(bool)
    # An annotator's "spp" is a fish that differs from the named ones, and no detector's doubt.
    collector.exact_taxa = {*(collector.exact_taxa or ()), *taxon[vague]}
    pixel = {name: optional_text(table, name) for name in ("ImageCol", "ImageRow")}
    collector.add_batch(
        video[kept],
        taxon,
        clip=table.text(file).fillna(""),
        frame=frames,
        count=counts[kept],
        stage=optional_text(table, "Stage"),
        shape=hashed(pd.DataFrame(pixel).replace("", None)),
    )


def _samples(table: Table, opcode: pd.Series, collector: Collector) -> tuple[pd.Series, pd.Series]:
    """Return each point's sample, and whether it lies outside the periods that its OpCode has."""
    column = table.find("Period")
    period = table.text(column) if column else pd.Series(None, opcode.index, dtype="str")
    periods = period.groupby(opcode).transform("nunique")
    outside = period.isna() & (periods > 0)
    if collector.options.sample == "period":
        return opcode + ("_" + period).fillna(""), outside
    if (periods > 1).any():
        message = (
            f"An OpCode of {table.name} has several periods, which were pooled as for a baited "
            "camera. If they are diver transects, give --sample period."
        )
        collector.warn("several_periods", message)
    return opcode, outside
