"""The field map of ``credibility`` and ``credibility-update``."""

import pandas as pd

from geotools.invasives.shapes import points_layer
from geotools.invasives.triage import BREAKS, NEW_AREA
from geotools.publish.content import MapLayer, Ranking, Style, WebMap

_MOST_CHECKED = 2_000
_LABELS = {
    "species": "Species",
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
    popup = {
        name: label for name, label in _LABELS.items() if name in queue and name not in unshown
    }
    # As text, so that the map neither rounds a position nor shows a day as a moment.
    spelt = {name: queue[name].map("{:.5f}".format) for name in ("latitude", "longitude")}
    days = queue["detected"].dt.strftime("%Y-%m-%d")
    waiting = points_layer(queue).assign(**spelt, detected=days)
    waiting["new_area"] = waiting["queue"] == NEW_AREA
    style = Style(score, _LABELS[score], "effort", BREAKS[score], outline=("new_area", "New area"))
    styles = [style, Style("queue", "Queue", "categories")]
    verdicts = [Style("verdict", "Verdict", "categories")]
    # Each species has queues of its own.
    waiting["list"] = queue["queue"].astype(str).str.capitalize()
    if "species" in queue:
        waiting["list"] = queue["species"].astype(str) + ", " + queue["queue"].astype(str)
    ranking = Ranking("position", "Check these first", [score, "detected", "reason"], "list")
    finds = points_layer(checked.tail(_MOST_CHECKED))
    layers = [
        MapLayer(waiting, styles, popup, "Reports to check", ranking=ranking),
        MapLayer(
            finds, verdicts, {"species": "Species"} if "species" in finds else {}, "Checked reports"
        ),
    ]
    return WebMap(
        "Reports to check",
        [layer for layer in layers if len(layer.layer)],
        caution="Private: this map shows exact places, often homes. Keep it within the field team.",
    )
