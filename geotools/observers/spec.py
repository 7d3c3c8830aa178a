"""Declarations of the tools for checklists and the skill of their observers."""

from pathlib import Path

from geotools.declare import param
from geotools.declare.common import Dated, Outputs, Prefixed, Seeded, Split
from geotools.declare.param import Source
from geotools.declare.tool import Column, tool, tool_group
from geotools.observers.shared_options import (
    Checklisted,
    EffortLimits,
    Named,
    SkillModel,
    checklists_input,
    complete_column,
    detections_input,
    species_column,
)
from geotools.records.spec import AreaFilter

tool_group("observers", "Observer skill", place=50)

KELLING = (
    "Kelling S et al. (2015) Can observation skills of citizen scientists be estimated using "
    "species accumulation curves? PLoS ONE 10: e0139600."
)
CHAO = (
    "Chao A et al. (2014) Rarefaction and extrapolation with Hill numbers: a framework for "
    "sampling and estimation in species diversity studies. Ecological Monographs 84: 45-67."
)
_OBSERVER = Column("Observer", "The observer's id.", "categories", private=True)
_REGION = Column("Region", "Only where regions were given.", "categories")
SUPPORTED = ("supported", "Unlike any checklist")
_SPECIES = Column("Species", ramp="categories")


@tool(
    "import-ebird",
    "Import eBird checklists",
    "observers",
    columns={
        "checklist": Column("Checklist", "eBird's id of the list.", "categories", private=True),
        "observer": _OBSERVER,
        "date": Column("Date"),
        "start_time": Column("Start time", "Local time, as HH:MM."),
        "minutes": Column("Duration (minutes)", "Empty where it is unknown.", "effort"),
        "distance_km": Column("Distance (km)", "0 for a stationary count.", "effort"),
        "protocol": Column("Protocol", "stationary, traveling, incidental, ...", "categories"),
        "party_size": Column("People in the party", ramp="effort"),
        "latitude": Column("Latitude"),
        "longitude": Column("Longitude"),
        "species_count": Column("Species on the list", "Subspecies count as their species."),
        "checklist_number": Column(
            "The observer's checklist number",
            "Counted from 1 in the region, before the filters on date and effort.",
            "effort",
        ),
        "complete": Column("Complete list", "All species found were reported.", "categories"),
        "shared": Column("Shared list", "One of a party's copies of a list.", "categories"),
        "shared_group": Column("Shared list's id", "The same on each copy.", "categories", True),
        "state": Column("State or province code", ramp="categories"),
        "bcr": Column("Bird Conservation Region", ramp="categories"),
        "species_subset": Column(
            "Download cut to some species",
            "If true, species_count is not the list's length, and tools that need it refuse.",
            "categories",
        ),
    },
)
class ImportEbird(EffortLimits, AreaFilter, Dated, Outputs):
    """Turn an eBird download into tables of checklists and detections.

    Reads the Basic Dataset, with or without its sampling file, and personal exports
    (MyEBirdData.csv), compressed or not. The file may be larger than memory. Subspecies count as
    their species; hybrids, uncertain identifications and records that failed review are left out.
    Only complete lists are kept, since only they show that a species was not found.
    """

    observations: Source = param.file(
        "Observations", "The Basic Dataset or a personal export, or the archive that holds it."
    )
    sampling: Source | None = param.file(
        "Sampling file",
        "The sampling events of the same release. It adds the lists on which none of the "
        "download's species was found.",
        default=None,
    )
    region: tuple[str, ...] = param.text(
        "Region codes",
        "Keep these countries, states or counties, such as US-WA, or BCR5 for a Bird Conservation "
        "Region.",
        default=(),
        many=True,
    )
    area: Source | None = param.layer(
        "Area", "Keep the checklists inside these polygons.", "polygon", default=None
    )
    since: str | None = param.text(
        "First day", "The first day to keep, as YYYY-MM-DD, or a year.", default=None
    )
    until: str | None = param.text(
        "Last day", "The last day to keep, as YYYY-MM-DD, or a year.", default=None
    )
    protocols: tuple[str, ...] = param.text(
        "Protocols", "Keep these, such as stationary,traveling.", default=(), many=True
    )
    best_practices: bool = param.flag(
        "eBird's recommended effort",
        "Keep stationary and traveling lists of at most 6 hours, 10 km, 100 km/h and 10 people.",
    )
    species: tuple[str, ...] = param.text(
        "Species",
        "Write the detections of these scientific names only. Lists keep their whole length.",
        default=(),
        many=True,
    )
    shared: str = param.choice(
        "Shared checklists",
        "Keep each member's copy, for observer skill, or merge them and count the list once, "
        "for maps.",
        ("copies", "once"),
        default="copies",
    )
    keep_incomplete: bool = param.flag(
        "Keep incomplete lists",
        "Keep incomplete lists too. They are marked, and never give a zero.",
        advanced=True,
    )
    download: str = param.choice(
        "Species in the download",
        "Whether you asked eBird for all species or for some. By default it is judged from the "
        "taxa that it holds, the length of the lists and the gaps in their record numbers.",
        ("auto", "all-species", "some-species"),
        default="auto",
        advanced=True,
    )
    output: Path | None = param.output("Checklists", "One row per checklist.", "layer")
    detections: Path | None = param.output(
        "Detections", "One row per checklist and species found; count is empty for an X.", "table"
    )
    zero_filled: Path | None = param.output(
        "Zero-filled detections", "One row per complete list and species, found or not.", "table"
    )


@tool(
    "observer-skill",
    "Observer skill",
    "observers",
    columns={
        "region": _REGION,
        "observer": _OBSERVER,
        "sac_index": Column(
            "SAC index (species in a standard search)",
            "The number of species that the observer is expected to list in the standard search.",
        ),
        "lower": Column("SAC index, lower 95% limit"),
        "upper": Column("SAC index, upper 95% limit"),
        "quartile": Column("Quartile", "1 is the lowest quarter of the region, 4 the highest."),
        "distinct": Column(
            "Distinct from the mean",
            "The interval excludes the region's mean index, and the observer shares a place.",
            "categories",
        ),
        "checklists": Column("Checklists", "The observer's lists in the fit.", "effort"),
        "shared_places": Column(
            "Shared places",
            "The observer's places at which others have made lists too. Only where the model "
            "has places.",
            "effort",
        ),
        "pseudonym": Column("Pseudonym", "The observer's name in the report.", "categories"),
    },
    citations=(KELLING,),
)
class ObserverSkill(SkillModel, Named, Prefixed, Split, Outputs):
    """Score each observer by the species they would list in a standard hour.

    The species accumulation curve (SAC) index is the number of species that an observer is
    expected to report in one hour from 07:00, travelling 1 km, alone, at their 100th checklist. It
    comes from a mixed model that allows for place, effort, season, time of day and land cover.

    The checklists need observer, date, minutes and species_count. The model also uses a site or a
    position, start_time, distance_km, protocol, party_size, lc_<code> and gini_simpson where they
    are there. Without a site or a position it cannot tell skill from a rich home patch.
    """

    family: str = param.choice(
        "Distribution of counts",
        "'auto' is the quasi-Poisson, which estimates how much counts vary; with the paper's "
        "method it is the Poisson.",
        ("auto", "quasi-poisson", "poisson", "negative-binomial"),
        default="auto",
        advanced=True,
    )
    output: Path | None = param.output("Skill", "One row per observer and region.", "table")
    curves: Path | None = param.output(
        "Curves", "Each observer's expected species by duration, to their longest list.", "table"
    )
    scored: Path | None = param.output(
        "Scored checklists",
        "The checklists with their observer's sac_index, log_sac_index and quartile.",
        "table",
    )


@tool(
    "detection-rates",
    "Detection rates by skill",
    "observers",
    columns={
        "region": _REGION,
        "species": _SPECIES,
        "rate_low": Column("Share of the lowest quartile's lists"),
        "rate_low_lower": Column("Lowest quartile, lower 95% limit"),
        "rate_low_upper": Column("Lowest quartile, upper 95% limit"),
        "rate_high": Column("Share of the highest quartile's lists"),
        "rate_high_lower": Column("Highest quartile, lower 95% limit"),
        "rate_high_upper": Column("Highest quartile, upper 95% limit"),
        "rate": Column("Share of all lists"),
        "ratio": Column("Ratio of rates", "rate_high over rate_low; empty where rate_low is 0."),
        "likeness": Column(
            "Likeness", "Marks the 20 species most alike and the 20 least alike.", "categories"
        ),
    },
    citations=(KELLING,),
)
class DetectionRates(Checklisted, Seeded, Outputs):
    """Compare how often the least and most skilled observers list each species.

    Gives the share of complete checklists that report a species, in the lowest and in the highest
    quartile of the SAC index. The intervals come from resampling observers, not checklists.
    """

    checklists: Source = checklists_input()
    detections: Source = detections_input()
    skill: Source = param.table("Skill", "The table that observer-skill wrote.")
    min_rate: float = param.number(
        "Rarest species",
        "Compare the species that are on at least this share of the checklists.",
        default=0.01,
        minimum=0,
        maximum=1,
        advanced=True,
    )
    resamples: int = param.integer(
        "Bootstrap samples",
        "How often the observers are resampled.",
        default=200,
        minimum=20,
        maximum=10_000,
        advanced=True,
    )
    species_field: str | None = species_column()
    output: Path | None = param.output("Detection rates", "One row per species.", "table")


@tool(
    "skill-sdm",
    "Distribution models with skill",
    "observers",
    columns={
        "region": _REGION,
        "species": _SPECIES,
        "auc_without": Column("AUC without skill", "On the held-out checklists."),
        "auc_with": Column("AUC with skill", "On the held-out checklists."),
        "auc_gain": Column("Gain in AUC from skill"),
        "auc_gain_*": Column("95% limit of the gain in AUC"),
        "kappa_without": Column("Kappa without skill", "At the training part's best threshold."),
        "kappa_with": Column("Kappa with skill", "At the training part's best threshold."),
        "test_detections": Column("Held-out lists with the species", ramp="effort"),
        "likeness": Column("Likeness", "Why the species was chosen by default.", "categories"),
        "encounter_*": Column(
            "Encounter rate",
            "On the map: the chance of being listed in the standard search.",
            hatch_unless=SUPPORTED,
        ),
        "lower_*": Column("Encounter rate, lower 95% limit", "On the map.", hatch_unless=SUPPORTED),
        "upper_*": Column("Encounter rate, upper 95% limit", "On the map.", hatch_unless=SUPPORTED),
        "supported": Column(
            "Within the checklists' range", "On the map: in position and land cover.", "categories"
        ),
    },
    citations=(KELLING,),
)
class SkillSdm(SkillModel, Prefixed, Seeded, Split, Outputs):
    """Test whether observer skill improves species distribution models.

    Fits each species' presence on a checklist to effort, season, land cover and a spatial field,
    with and without the observer's SAC index, and scores both on checklists that are held out in
    turn. Skill is estimated here, from the training part alone. With cells, it also maps the chance
    that a skilled observer lists the species in a standard search.
    """

    checklists: Source = checklists_input()
    detections: Source = detections_input()
    species: tuple[str, ...] = param.text(
        "Species",
        "By default the 10 that the lowest and highest quartiles report most alike, and the 10 "
        "least alike.",
        default=(),
        many=True,
    )
    cells: Source | None = param.layer(
        "Cells to map",
        "The places to map, with the same land-cover columns as the checklists.",
        default=None,
    )
    test_share: float = param.number(
        "Held-out share",
        "The share of checklists kept for scoring in each split.",
        default=0.1,
        minimum=0.01,
        maximum=0.5,
        advanced=True,
    )
    splits: int | None = param.integer(
        "Splits",
        "How many shares to hold out in turn. By default enough for 4,000 lists and at least "
        "three; with the paper's method, one. No list is held out twice.",
        default=None,
        minimum=1,
        maximum=100,
        advanced=True,
    )
    species_field: str | None = species_column()
    test_field: str | None = param.column(
        "Held-out column",
        "A yes-or-no column that marks your own held-out checklists.",
        "checklists",
        default=None,
        advanced=True,
    )
    output: Path | None = param.output("Scores", "One row per species.", "table")
    map: Path | None = param.output("Map", "The cells with each species' encounter rate.", "layer")
    predictions: Path | None = param.output(
        "Predictions", "Both models' chances for each held-out checklist and species.", "table"
    )


@tool(
    "accumulation-curves",
    "Species accumulation curves",
    "observers",
    columns={
        "group": Column("Group", "Only with a group column.", "categories", private=True),
        "samples": Column("Samples", ramp="effort"),
        "richness": Column("Expected species"),
        "lower": Column("Expected species, lower 95% limit"),
        "upper": Column("Expected species, upper 95% limit"),
        "coverage": Column(
            "Sample coverage", "The share of all detections that is of species found so far."
        ),
        "method": Column("Method", "rarefaction, observed or extrapolation.", "categories"),
        "pseudonym": Column(
            "Pseudonym", "Only for groups of people: their name in the report.", "categories"
        ),
    },
    citations=(CHAO,),
)
class AccumulationCurves(Named, Seeded, Outputs):
    """Show how the number of species grows with the number of samples.

    Gives the exact expected richness of any smaller number of samples (rarefaction), extrapolates
    to more, and estimates the total richness (Chao2) and the sample coverage. Groups, such as
    sites or observers, can so be compared at equal effort.
    """

    detections: Source = detections_input()
    checklists: Source | None = param.table(
        "Checklists",
        "Adds the samples in which nothing was found, and may hold the group column.",
        default=None,
    )
    group_field: str | None = param.text(
        "Group column", "Draw a curve for each value of this column.", default=None
    )
    extrapolate: float = param.number(
        "Extrapolate to",
        "A multiple of the number of samples. Beyond 2, the curve is unreliable.",
        default=2.0,
        minimum=1,
        maximum=100,
        advanced=True,
    )
    sample_field: str | None = param.column(
        "Sample column",
        "The column of sample ids, if it has an unusual name.",
        "detections",
        default=None,
        advanced=True,
    )
    species_field: str | None = species_column()
    complete_field: str | None = complete_column()
    output: Path | None = param.output("Curves", "One row per number of samples.", "table")
