"""The field map of ``credibility`` and ``credibility-update``."""

import pandas as pd

from geotools.invasives.shapes import points_layer
from geotools.invasives.triage import BREAKS, NEW_AREA
from geotools.publish.content import MapLayer, Style, WebMap

_MOST_CHECKED = 2_000
_LABELS = {
    "queue": "Queue",
    "position": "Position",
    "id": "Report",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "detected": "Seen",
    "probability": "Chance of confirmation",
    "credibility": "Credibility index",
    "reason": "Reason",
}


def field_map(queue: pd.DataFrame, checked: pd.DataFrame) -> WebMap:
    """Return the queues and the latest finds as exact points, with no text of the reporters'.

    The tables are those of ``triage.queues`` and ``triage.checked_places``.
    """
    score = "probability" if queue["probability"].notna().any() else "credibility"
    unshown = {"probability", "credibility"} - {score}
    popup = {name: label for name, label in _LABELS.items() if name not in unshown}
    # As text, so that the map neither rounds a position nor shows a day as a moment.
    spelt = {name: queue[name].map("{:.5f}".format) for name in ("latitude", "longitude")}
    days = queue["detected"].dt.strftime("%Y-%m-%d")
    waiting = points_layer(queue).assign(**spelt, detected=days)
    waiting["new_area"] = waiting["queue"] == NEW_AREA
    style = Style(score, _LABELS[score], "effort", BREAKS[score], outline=("new_area", "New area"))
    styles = [style, Style("queue", "Queue", "categories")]
    verdicts = [Style("verdict", "Verdict", "categories")]
    layers = [
        MapLayer(waiting.sort_values(score), styles, popup, "Reports to check"),
        MapLayer(points_layer(checked.tail(_MOST_CHECKED)), verdicts, {}, "Checked reports"),
    ]
    return WebMap(
        "Reports to check",
        [layer for layer in layers if len(layer.layer)],
        caution="Private: this map shows exact places, often homes. Keep it within the field team.",
    )
