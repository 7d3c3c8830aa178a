import pandas as pd
import pytest

from geotools.invasives.simulation import sightings_on, simulate_invasion


@pytest.fixture(scope="session")
def invasion():
    return simulate_invasion(seed=3, size=0.2)


@pytest.fixture
def sightings(invasion):
    return sightings_on(invasion, pd.Timestamp("2023-10-01"))


@pytest.fixture(scope="session")
def hornets(data):
    return data / "hornets" / "reports.xlsx"


@pytest.fixture
def few(monkeypatch):
    """Two finds 1.1 km apart, a mistake, and unchecked sightings near them and 111 km north.

    Their chances are shown, though so few verdicts would otherwise give only an order.
    """
    monkeypatch.setattr("geotools.invasives.model.FEWEST_VERDICTS", 1)
    return pd.DataFrame(
        {
            "id": ["a", "b", "c", "d", "e"],
            "detection_date": "2020-08-15",
            "submission_date": "2020-08-16",
            "status": ["positive", "positive", "negative", "unverified", "unverified"],
            "latitude": [48.0, 48.01, 48.2, 48.02, 49.01],
            "longitude": -122.0,
        }
    )
