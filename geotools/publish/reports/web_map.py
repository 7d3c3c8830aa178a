"""The report on a web map: what it shows, and what it keeps back."""

import pandas as pd

from geotools.publish.content import Listing, Maps, Report, Section, WebMap


def web_map_report(web_map: WebMap, columns: pd.DataFrame) -> Report:
    features = sum(len(entry.layer) for entry in web_map.layers)
    published = int(columns["published"].sum())
    listing = columns.rename(columns=str.capitalize)
    return Report(
        answer=[
            f"The map “{web_map.title}” shows {features:,} features and publishes {published} of "
            f"their {len(columns)} columns.",
            *web_map.notes,
        ],
        caution=web_map.caution,
        opening=[
            Maps(f"The layer {entry.name}, as the page opens it.", entry.layer, entry.styles[:1])
            for entry in web_map.layers
            if entry.styles
        ],
        sections=[
            Section("Columns", [Listing("What the page holds, and what it does not.", listing)])
        ],
    )
