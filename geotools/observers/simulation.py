"""Simulated birders, whose true skill is known: the oracle of the observer tools."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

INTERCEPT_SD = 0.25
SLOPE_SD = 0.05
LEARNING = 0.04
WEST, SOUTH, WIDTH, HEIGHT = 5.0, 51.0, 0.42, 0.27
_SITES = 200


@dataclass(frozen=True)
class Birders:
    """A checklist table, and each observer's true ``intercept``, ``slope`` and ``sac_index``."""

    checklists: pd.DataFrame
    truth: pd.DataFrame


def land_cover(longitude: NDArray, latitude: NDArray, classes: int) -> pd.DataFrame:
    """Return the shares of a fixed, patchy landscape, and their Gini-Simpson index."""
    code = np.arange(1, classes + 1)
    east = ((longitude - WEST) / WIDTH)[:, None]
    north = ((latitude - SOUTH) / HEIGHT)[:, None]
    weight = np.exp(1.6 * np.sin((4 + code) * east + code) * np.cos((3 + 2 * code) * north - code))
    shares = weight / weight.sum(axis=1, keepdims=True)
    cover = pd.DataFrame(shares, columns=[f"lc_{k}" for k in code])
    return cover.assign(gini_simpson=1 - (shares**2).sum(axis=1)).round(3)


def simulate_birders(
    checklists: int, observers: int, seed: int, classes: int = 3, species_an_hour: float = 15.0
) -> Birders:
    """Draw checklists from the model of Kelling et al. (2015). A few observers write most."""
    rng = np.random.default_rng(seed)
    keenness = rng.lognormal(0, 1.5, observers)
    further = rng.choice(observers, checklists - observers, p=keenness / keenness.sum())
    who = np.r_[np.arange(observers), further]
    lists = _outings(rng, who, classes)
    intercept = rng.normal(0, INTERCEPT_SD, observers)
    slope = rng.normal(0, SLOPE_SD, observers)

    searches = lists.assign(number=lists.groupby("who").cumcount() + 1)
    own = intercept[lists["who"]] + slope[lists["who"]] * lists["minutes"] / 60
    counts = rng.poisson(species_an_hour * np.exp(_log_relative_count(searches) + own))
    standard = np.exp(_log_relative_count(_standard_search(lists))[0])

    names = np.array([f"obs{k:03}" for k in range(1, observers + 1)])
    table = lists.drop(columns=["who", "day", "start"]).assign(species_count=counts)
    table.insert(0, "checklist", [f"S{k}" for k in range(1, checklists + 1)])
    table.insert(1, "observer", names[lists["who"]])
    truth = pd.DataFrame({"observer": names, "intercept": intercept, "slope": slope})
    truth["sac_index"] = species_an_hour * standard * np.exp(intercept + slope)
    return Birders(table, truth)


def simulate_detections(birders: Birders, species: list[str], seed: int) -> pd.DataFrame:
    """Name the species of each list. Later ones in ``species`` are rarer and need more skill."""
    rng = np.random.default_rng(seed)
    lists = birders.checklists
    shares = lists.filter(like="lc_").to_numpy()
    skill = lists["observer"].map(birders.truth.set_index("observer")["intercept"]).to_numpy()
    difficulty = np.linspace(0, 1, len(species))
    appeal = (
        shares @ rng.normal(0, 1.3, (shares.shape[1], len(species)))
        + difficulty * (skill[:, None] / INTERCEPT_SD - 2.5)
        + rng.gumbel(size=(len(lists), len(species)))
    )
    place = (-appeal).argsort(axis=1).argsort(axis=1)
    row, column = np.nonzero(place < lists["species_count"].to_numpy()[:, None])
    return pd.DataFrame(
        {"checklist": lists["checklist"].to_numpy()[row], "species": np.array(species)[column]}
    )


def _outings(rng: np.random.Generator, who: NDArray, classes: int) -> pd.DataFrame:
    size = len(who)
    elapsed = rng.integers(0, 3 * 365, size)
    clock = np.round(300 + 900 * rng.beta(1.3, 2.4, size)).astype(int)
    traveling = rng.random(size) < 0.6
    sites = rng.random((max(size // 10, 20), 2))
    east, north = sites[rng.integers(0, len(sites), size)].T
    outings = pd.DataFrame(
        {
            "who": who,
            "day": elapsed % 365 + 1,
            "start": clock / 60,
            "date": (np.datetime64("2021-01-01") + elapsed).astype(str),
            "start_time": [f"{minute // 60:02}:{minute % 60:02}" for minute in clock],
            "minutes": np.clip(rng.lognormal(4, 0.75, size), 5, 300).astype(int),
            "distance_km": np.round(traveling * np.clip(rng.gamma(2, 0.9, size), 0.1, 8), 1),
            "protocol": np.where(traveling, "traveling", "stationary"),
            "party_size": 1 + rng.poisson(0.5, size),
            "latitude": np.round(SOUTH + HEIGHT * north, 4),
            "longitude": np.round(WEST + WIDTH * east, 4),
        }
    ).sort_values(["date", "start"], ignore_index=True)
    return outings.join(
        land_cover(outings["longitude"].to_numpy(), outings["latitude"].to_numpy(), classes)
    )


def _standard_search(lists: pd.DataFrame) -> pd.DataFrame:
    shares = lists.filter(like="lc_").mean()
    shares /= shares.sum()
    search = {"minutes": 60, "start": 7, "day": 244, "distance_km": 1, "party_size": 1}
    search |= {"number": 100, "gini_simpson": 1 - (shares**2).sum()}
    return pd.DataFrame([search | shares.to_dict()]).assign(protocol="traveling")


def _log_relative_count(searches: pd.DataFrame) -> NDArray[np.float64]:
    hours = searches["minutes"] / 60
    season = 2 * np.pi * searches["day"] / 365
    shares = searches.filter(like="lc_")
    return np.asarray(
        -0.3 * (hours - 1)
        + 1.3 * (np.sqrt(hours) - 1)
        + shares @ np.linspace(0.3, -0.3, shares.shape[1])
        + 0.3 * (searches["gini_simpson"] - 0.6)
        + 0.15 * np.cos(season - 2.3)
        + 0.06 * np.cos(2 * season - 2.2)
        + 0.08 * (searches["protocol"] == "traveling")
        + 0.02 * searches["distance_km"]
        + 0.02 * (searches["party_size"] - 1)
        + 0.12 * (np.cos((searches["start"] - 7) * np.pi / 8) - 1)
        + LEARNING * np.log(searches["number"] / 100)
    )


def simulate_patches(
    seed: int,
    skill_sd: float = INTERCEPT_SD,
    site_sd: float = 0.3,
    at_home: float = 0.7,
    prefers_rich: bool = False,
    checklists: int = 3000,
    observers: int = 120,
) -> Birders:
    """Draw the lists of people who mostly keep to one of 200 unequal sites, which the paper lacks.

    The true ``sac_index`` is for an average site. The lists keep their ``expected`` counts.
    """
    rng = np.random.default_rng(seed)
    skill, richness = rng.normal(0, skill_sd, observers), rng.normal(0, site_sd, _SITES)
    keenness = rng.lognormal(0, 1.2, observers)
    further = rng.choice(observers, checklists - observers, p=keenness / keenness.sum())
    who = np.r_[np.arange(observers), further]
    home = rng.choice(_SITES, observers, replace=at_home < 1)
    if prefers_rich:
        standing = np.argsort(np.argsort(skill + rng.normal(0, 0.15, observers)))
        home = home[np.argsort(richness[home])][standing]
    site = np.where(rng.random(checklists) < at_home, home[who], rng.choice(_SITES, checklists))
    minutes = np.clip(rng.lognormal(np.log(50), 0.6, checklists), 5, 300).round()
    expected = 15 * (minutes / 60) ** 0.4 * np.exp(skill[who] + richness[site])
    east, north = rng.random((2, _SITES))
    names = np.array([f"obs{k:03}" for k in range(1, observers + 1)])
    lists = pd.DataFrame(
        {
            "checklist": [f"S{k}" for k in range(1, checklists + 1)],
            "observer": names[who],
            "date": (np.datetime64("2021-01-01") + rng.integers(1095, size=checklists)).astype(str),
            "minutes": minutes,
            "site": [f"L{k}" for k in site],
            "longitude": WEST + east[site],
            "latitude": SOUTH + north[site],
            "expected": expected,
            "species_count": rng.poisson(expected),
        }
    )
    return Birders(lists, pd.DataFrame({"observer": names, "sac_index": 15 * np.exp(skill)}))
