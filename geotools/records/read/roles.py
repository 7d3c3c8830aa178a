"""The roles that a column of sightings can play, and the names that show each."""

from geotools.tables.roles import Role, are_dates, are_numbers

# Columns of these names hold Latin names of any rank, often with their authors.
SCIENTIFIC_NAMES = (
    *("scientificName", "acceptedScientificName", "Latin name"),
    *("wetenschappelijke naam", "nom scientifique", "scientific"),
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

COUNT = Role(
    "count",
    (
        *("individualCount", "count", "observation count", "number", "abundance", "aantal"),
        *("organismQuantity", "quantity", "individuals"),
    ),
    "count_field",
    vague=("nombre", "effectif", "anzahl", "qty", "MaxN"),
    words=(
        r"\b(count|counts|counted|abundance|quantity|individuals|indivs?|inds?|aantal|how many)\b"
        r"|\b(number|no|nr|num|n|total) (of )?(seen|observed|animals|birds|plants|specimens)\b"
    ),
    unless=(
        r"\b(id|type|unit|scale|method|point|site|date|time|duration|minutes|species|family|class"
        r"|genus|order|kingdom|phylum|observers?|waarnemers|people|photos?|images?|media|comments?"
        r"|visits?|identifications?|faves|agreements|traps?|days?|nights?|records?|index)\b"
    ),
    doubtful=r"^(total|totaal|amount|(group|flock|herd|colony) size)$",
    holds=are_numbers,
)
