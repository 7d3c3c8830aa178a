"""Publish layers as one offline web page."""

from pathlib import Path

import pandas as pd

from geotools.core.errors import InputError, listing
from geotools.core.rows import Rows
from geotools.declare.param import Source
from geotools.gis.layers import read_layer
from geotools.maps.columns import is_never_published
from geotools.maps.layers import Published, publishable, with_outlines
from geotools.maps.spec import WebMapOptions
from geotools.publish.content import Listing, MapLayer, Maps, Report, Section, Style, WebMap
from geotools.publish.qgis_style import read_style
from geotools.publish.result import Result
from geotools.publish.webmap import render_web_map
from geotools.tables.table import Table


def run(options: WebMapOptions) -> Result:
    if options.exact_points and options.cell_size:
        raise InputError("--cell-size counts points in cells. Give it or --exact-points, not both.")
    tables = [_read(source, n, options) for n, source in enumerate(options.layers, start=1)]
    _check_fields(tables, options)
    rows = Rows(sum(map(len, tables)))
    styles = [_own_style(source) for source in options.layers]
    inputs = [
        _publish(table, style, rows, options) for table, style in zip(tables, styles, strict=True)
    ]
    layers = with_outlines([layer for published in inputs for layer in published.layers])
    notes = [note for published in inputs for note in published.notes]
    general = (published.caution for published in inputs if published.caution)
    web_map = WebMap(
        options.title or ", ".join(map(_name, tables)),
        layers,
        options.caution or _cautions(options.layers, styles) or next(general, None),
        _opening_pair(inputs, layers),
        notes,
    )
    columns = _column_table(tables, inputs)
    withheld = columns.query("not published and why != 'empty'")["column"].unique()
    advice = (
        [f"Not published: {listing(withheld)}. Add any with --fields."] if len(withheld) else []
    )
    return Result(
        columns,
        rows,
        lambda: web_map_report(web_map, columns),
        summary={"columns": columns},
        notes=notes + advice,
        outputs={"output": render_web_map(web_map)},
    )


def _opening_pair(inputs: list[Published], layers: list[MapLayer]) -> tuple[str, str] | None:
    """Return the columns of two layers that show the same, or else the first layer's own pair."""
    firsts = [entry.styles[0].column for entry in layers if entry.styles and not entry.as_outline]
    if len(firsts) > 1 and firsts[0] == firsts[1]:
        return firsts[0], firsts[1]
    return next((p.pair for p in inputs if p.pair and p.pair[0] in firsts[:1]), None)


def _read(source: Source, number: int, options: WebMapOptions) -> Table:
    if isinstance(source, Path) and source.suffix.lower() in (".tif", ".tiff"):
        from geotools.gis.raster_cells import read_pixels

        return read_pixels(source, options)
    label = source.tool.title if isinstance(source, Result) else f"layer {number}"
    return read_layer(source, label, options)


def _name(table: Table) -> str:
    return Path(table.name).stem


def _named(table: Table, field: str) -> str | None:
    column = table.find(field)
    return None if column == table.frame.active_geometry_name else column


def _check_fields(tables: list[Table], options: WebMapOptions) -> None:
    for field in options.fields:
        if not any(_named(table, field) for table in tables):
            known = dict.fromkeys(column for table in tables for column in table.frame.columns)
            raise InputError(
                f"--fields names {field!r}, which is no column of "
                f"{listing(table.name for table in tables)}. Choose from {listing(known, 30)}."
            )
    used = filter(None, (*options.fields, options.x_field, options.y_field))
    for column in (_named(table, field) for field in used for table in tables):
        if column and is_never_published(column):
            raise InputError(
                f"{column} holds what its observer or platform chose to hide, and is never "
                "published. Use the public column instead."
            )


def _publish(table: Table, style: Style | None, rows: Rows, options: WebMapOptions) -> Published:
    geometry = table.frame.geometry
    placed = table.where(rows.keep({"without a position": geometry.isna() | geometry.is_empty}))
    if not len(placed):
        raise InputError(
            f"{table.name} has no feature with a position, so there is nothing to map."
        )
    layer = placed.typed()
    for column in layer.select_dtypes("str"):
        tidied = placed.names if column == placed.find("species") else placed.text
        layer[column] = tidied(column).array
    return publishable(
        layer.rename(columns=str),
        _name(table),
        [column for field in options.fields if (column := _named(table, field))],
        options.exact_points,
        options.cell_size,
        style,
    )


def _own_style(source: Source) -> Style | None:
    if isinstance(source, Result):
        return source.styles.get("output")
    return read_style(source) if isinstance(source, Path) else None


def _cautions(sources: tuple[Source, ...], styles: list[Style | None]) -> str:
    """A result's caution goes wherever its map goes."""
    cautions = [source.report().caution for source in sources if isinstance(source, Result)]
    cautions += [style.caution for style in styles if style]
    return " ".join(dict.fromkeys(filter(None, cautions)))


def _column_table(tables: list[Table], inputs: list[Published]) -> pd.DataFrame:
    rows = [
        (_name(table), choice.column, choice.published, choice.why)
        for table, published in zip(tables, inputs, strict=True)
        for choice in published.choices
    ]
    columns = pd.DataFrame(rows, columns=["layer", "column", "published", "why"])
    return columns.astype({"published": bool})


def _as_it_opens(entry: MapLayer) -> Maps:
    layer, name, picker = entry.layer, entry.name, entry.picker
    if picker:
        part = picker.table[picker.table[picker.column] == picker.first]
        layer, name = layer.merge(part, "left", picker.key), f"{name} for {picker.first}"
    return Maps(f"The layer {name}, as the page opens it.", layer, entry.styles[:1])


def web_map_report(web_map: WebMap, columns: pd.DataFrame) -> Report:
    features = sum(len(entry.layer) for entry in web_map.layers)
    published = int(columns["published"].sum())
    listing = columns.sort_values("published", kind="stable").rename(columns=str.capitalize)
    return Report(
        answer=[
            f"The map “{web_map.title}” shows {features:,} features and publishes {published} of "
            f"their {len(columns)} columns.",
            *web_map.notes,
        ],
        caution=web_map.caution,
        opening=[_as_it_opens(e) for e in web_map.layers if e.styles and not e.as_outline],
        sections=[
            Section("Columns", [Listing("What the page withholds, and what it holds.", listing)])
        ],
    )
