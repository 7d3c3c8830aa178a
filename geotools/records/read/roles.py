"""The roles that a column of sightings can play, and the names that show each."""

import pandas as pd

from geotools.grids.catalogue import parse_codes
from geotools.records.read.status import ABSENT, LENGTH, PRIVACY, UNCERTAINTIES
from geotools.records.read.verdicts import are_verdicts
from geotools.tables.roles import Role, are_dates, are_flags, are_numbers


def are_cell_codes(texts: pd.Series) -> bool:
    """Two letters alone name a British square of 100 km, but so do "No" and "NL"."""
    codes = texts[texts.str.contains("[0-9]")]
    return 2 * sum(len(keys) for _, keys in parse_codes(codes)) > len(texts)


def _are_presences(texts: pd.Series) -> bool:
    return are_flags(texts) or bool(texts.str.fullmatch(f"{ABSENT}|p|a", case=False).any())


def _say_no(texts: pd.Series) -> bool:
    return are_flags(texts) and bool(texts.str.fullmatch(ABSENT, case=False).any())


def _are_lengths(texts: pd.Series) -> bool:
    return bool(texts.str.fullmatch(LENGTH, case=False).mean() > 0.5)


# Columns of these names hold Latin names of any rank, often with their authors.
SCIENTIFIC_NAMES = (
    *("scientificName", "acceptedScientificName", "Latin name"),
    *("wetenschappelijke naam", "naam_lat", "nom scientifique", "scientific"),
)
SPECIES = Role(
    "species",
    (
        *("species", "taxon_species_name", *SCIENTIFIC_NAMES, "species name", "taxon"),
        *("taxon name", "soort", "soortnaam", "espèce", "common name", "vernacularName"),
    ),
    "species_field",
    required=True,
    words=r"\b(species|taxon|soort|espèce|scientific|sci ?name|latin)\b",
    unless=(
        r"\b(id|key|tvk|n|no|nr|number|count|total|richness|type|group|groep|rank|status|list"
        r"|authors?|authorship|comments?|notes?|remarks?|certainty|confidence|other|host|prey)\b"
    ),
    last_resort=("speciesKey",),
)

_OCCASIONS = ("observation", "obs", "sighting", "visit", "survey", "sample", "sampling")
DATE = Role(
    "date",
    (
        *("eventDate", "observed_on", "date observed", "date seen"),
        *(name for word in _OCCASIONS for name in (f"{word} date", f"date of {word}")),
        *("date", "observed_o", "datetime", "yearmonthday", "yearmonth"),
    ),
    "date_field",
    vague=("datum",),
    words=(
        r"\bdate|(date|datum)\b|\bwhen\b|\b(observed|seen|sighted) (at|on)\b"
        r"|\b(observation|obs|sighting|event) time|\btime (of )?(observ|sighting)"
    ),
    # Parts of a date, the end of a range, and the dates of what was done with a record afterwards.
    unless=(
        r"modif|updat|creat|chang|edit|ident|determ|verif|valid|review|check(?!list)|entry|enter"
        r"|input|added|submi|upload|import|export|download|publi|georef|access|invoer|wijzig"
        r"|saisie|embargo|birth|\b(year|month|day|type)\b|\b(end|eind|to\b|last\b|stop|tot\b|fin\b)"
    ),
    last_resort=("timestamp", "end date", "date to"),
    holds=are_dates,
)

OBSERVER = Role(
    "observer",
    (
        *("recordedBy", "observer", "observers", "observer id", "observer name", "user_login"),
        *("user_id", "recorder", "recorders", "collector", "waarnemer", "waarnemers"),
        *("observateur", "recordedByID", "user"),
    ),
    "observer_field",
    words=(
        r"\b(observer|recorder|surveyor|waarnemer|observateur)s?\b|\b(observed|seen|collected) by\b"
    ),
    unless=(
        r"\b(n|no|nr|num|number|count|aantal|nombre|type|comments?|notes?|remarks?|skill|score"
        r"|experience|level|certainty|confidence|effort|effect|distance|position|location|lat|lon"
        r"|latitude|longitude|e ?mail|phone|address|date)\b"
    ),
)

_OF_THEM = r"(the|of|total|min|minimum|max|maximum|estimated|animal|bird|plant|seen|observed)"
COUNT = Role(
    "count",
    (
        *("individualCount", "count", "observation count", "number", "abundance", "aantal"),
        *("organismQuantity", "quantity", "individuals"),
    ),
    "count_field",
    vague=("nombre", "effectif", "anzahl", "qty", "MaxN", "n"),
    words=(
        rf"^({_OF_THEM} )*(counts?|counted|abundance|quantity|aantal|how many.*)( {_OF_THEM})*$"
        rf"|^({_OF_THEM} )*(number|no|nr|num|n|total|count|aantal) (of )?"
        rf"(seen|observed|counted|individuals?|indivs?|inds?|animals|birds|plants|specimens)"
        rf"( {_OF_THEM})*$"
    ),
    unless=(
        r"\b(id|type|unit|scale|method|point|site|date|time|duration|minutes|species|family|class"
        r"|genus|order|kingdom|phylum|observers?|waarnemers|people|photos?|images?|media|comments?"
        r"|visits?|identifications?|faves|agreements|traps?|days?|nights?|records?|index)\b"
    ),
    # A count of 0 is an absence, which a count of eggs or of males is not.
    doubtful=(
        r"\b(counts?|abundance|individuals|aantal)\b|^(total|totaal|amount|(group|flock) size)$"
    ),
    holds=are_numbers,
)
# Darwin Core's amount of any kind, such as a cover. Its 0 is an absence.
QUANTITY = (
    Role("quantity", ("organismQuantity",)),
    Role("quantity_type", ("organismQuantityType",)),
)

PRESENCE = Role(
    "presence",
    (
        *("occurrenceStatus", "presence", "present", "detected", "presence/absence"),
        *("present/absent", "occurrence"),
    ),
    "presence_field",
    vague=("pa", "occ", "pres", "pres/abs", "aanwezig"),
    words=r"^(species |is |was )?(presence|present|detected)( or)?( absence| absent)?( status)?$",
    # Beside "heard", a "no" under "seen" is no absence.
    doubtful=r"^(species )?(seen|found|observed|occupied|occupancy|detection)$",
    holds=_are_presences,
)
# It may as well tell of protection or origin, so that "N" is no absence here.
ANY_STATUS = Role("any_status", ("status",))

VERDICT = Role(
    "verdict",
    (
        *("identificationVerificationStatus", "validation status", "verification status"),
        *("verification status 1", "verdict", "validatiestatus"),
    ),
    "verdict_field",
    words=r"verif|valid|review|verdict|vett|approv|accept|confirm|beoordel|\brecord status\b",
    unless=r"breed|georef|\b(by|date|on|name|comments?|notes?|remarks?|status 2|substatus)\b",
    holds=are_verdicts,
)
# Its "no" may mean that a record was rejected, or only that nobody has looked yet.
APPROVAL = Role(
    "verdict",
    option="verdict_field",
    doubtful=r"^(is |record |id )?(approved|accepted|valid|correct)$",
    holds=_say_no,
)

UNCERTAINTY = Role(
    "uncertainty",
    UNCERTAINTIES,
    "uncertainty_field",
    words=r"\b(precision|accuracy|uncertainty|resolution|precisie|nauwkeurigheid|précision)\b",
    unless=(
        r"ident|taxon|species|date|time|temporal|depth|elevation|altitude|vertical|count|score"
        r"|model|class|image|\b(id|deg|degrees)\b|^coordinate precision$"
    ),
    holds=_are_lengths,
)

CELL = Role(
    "cell",
    (
        *("cell", "eeaCellCode", "mgrsCode", "mgrsCellCode", "eqdgCellCode", "cellCode", "ifbl"),
        *("ifbl code", "mgrs", "qdgc", "grid reference", "gridref", "grid cell", "hok"),
        *("OSGR", "NGR", "OS grid ref", "OS grid reference", "map ref", "output map ref"),
        *("monad", "tetrad", "hectad"),
    ),
    "cell_field",
    words=r"grid|square|cell|hok\b|\b(osgr|utm|mgrs|eea|ifbl|qdgc|bng|km|gr|ref|reference|tag)\b",
    holds=are_cell_codes,
)
SPECIES_KEY = Role("species_key", ("speciesKey",))

# Roles that go by whole names only. Names of ten letters are as a shapefile cuts them.
EXACT = (
    Role("genus", ("genus",)),
    Role("rank", ("taxonRank", "species type", "rank")),
    Role("year", ("year", "jaar", "année")),
    Role("month", ("month", "maand", "mois")),
    Role("day", ("day", "dag", "jour")),
    Role("collectors", ("collectors", "party_size", "number of observers", "number observers")),
    Role("minutes", ("minutes", "duration minutes", "duration (min)"), "minutes_field"),
    Role("occurrences", ("occurrences",)),
    Role("located_by", ("located_by",)),
    Role("id", ("gbifID", "occurrenceID", "record_id", "id")),
    Role("absent", ("zero abundance", "absent", "absence", "is absent", "afwezig")),
    Role("rejected", ("rejected", "is rejected", "afgekeurd")),
    Role("certainty", ("is certain", "recorder certainty", "zeker")),
    Role("basis", ("basisOfRecord", "basisOfRec")),
    Role("establishment", ("degreeOfEstablishment", "establishmentMeans", "establishm")),
    Role("captive", ("captive_cultivated", "is escape", "captive", "captive_cu")),
    *(Role(role, usual) for role, usual in PRIVACY.items()),
    Role("issue", ("issue",)),
)
# The order in which a run lists the roles that matter most.
FIRST = ("species", "date", "end_date", "x", "y", "cell", "observer", "count")
