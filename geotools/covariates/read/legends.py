"""What the codes of a land-cover raster mean: named legends, legend tables and merged classes."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from geotools.core.errors import InputError, listing
from geotools.covariates.classes import Legend
from geotools.tables.headers import header_key
from geotools.tables.paths import exists
from geotools.tables.reading import read_table
from geotools.tables.table import Table

MOST_CLASSES = 1000


def _numbered(text: str) -> dict[int, str]:
    entries = (entry.split(maxsplit=1) for entry in text.split(";"))
    return {int(code): " ".join(label.split()) for code, label in entries}


_MODIS = _numbered(
    """1 Evergreen needleleaf forest; 2 Evergreen broadleaf forest; 3 Deciduous needleleaf forest;
    4 Deciduous broadleaf forest; 5 Mixed forest; 6 Closed shrubland; 7 Open shrubland;
    8 Woody savanna; 9 Savanna; 10 Grassland; 12 Cropland; 13 Urban and built-up"""
)
_WATER, _BARREN = {0: "Water"}, {16: "Barren or sparsely vegetated"}
_MIXED = {11: "Permanent wetland", 14: "Cropland and natural mosaic"}
_IGBP = _MODIS | _MIXED | {15: "Snow and ice"} | _BARREN
_WORLDCOVER = _numbered(
    """10 Trees; 20 Shrubland; 30 Grassland; 40 Cropland; 50 Built-up; 60 Bare or sparse;
    70 Snow and ice; 80 Water; 90 Herbaceous wetland; 95 Mangrove; 100 Moss and lichen"""
)
_CORINE = _numbered(
    """111 Continuous urban fabric; 112 Discontinuous urban fabric; 121 Industrial or commercial;
    122 Roads and railways; 123 Ports; 124 Airports; 131 Mineral extraction; 132 Dumps;
    133 Construction sites; 141 Urban green; 142 Sport and leisure; 211 Non-irrigated arable land;
    212 Irrigated land; 213 Rice fields; 221 Vineyards; 222 Fruit and berry plantations;
    223 Olive groves; 231 Pastures; 241 Annual with permanent crops; 242 Complex cultivation;
    243 Farmland with natural vegetation; 244 Agro-forestry; 311 Broad-leaved forest;
    312 Coniferous forest; 313 Mixed forest; 321 Natural grassland; 322 Moors and heathland;
    323 Sclerophyllous vegetation; 324 Transitional woodland and shrub;
    331 Beaches, dunes and sands; 332 Bare rock; 333 Sparse vegetation; 334 Burnt areas;
    335 Glaciers and perpetual snow; 411 Inland marshes; 412 Peat bogs; 421 Salt marshes;
    422 Salines; 423 Intertidal flats; 511 Water courses; 512 Water bodies; 521 Coastal lagoons;
    522 Estuaries; 523 Sea and ocean"""
)
_NLCD = _numbered(
    """11 Open water; 12 Ice and snow; 21 Developed, open space; 22 Developed, low intensity;
    23 Developed, medium intensity; 24 Developed, high intensity; 31 Barren; 41 Deciduous forest;
    42 Evergreen forest; 43 Mixed forest; 51 Dwarf scrub; 52 Shrub; 71 Grassland; 72 Sedge;
    73 Lichen; 74 Moss; 81 Pasture and hay; 82 Crops; 90 Woody wetland; 95 Herbaceous wetland"""
)
_CORINE_GAPS = (-128, 0, 48, 49, 50, 128, 255, 990, 995, 999)

# A name stands for one legend, or for several numberings of it.
NAMED = {
    "umd5": [Legend(_WATER | _MODIS | _BARREN, (254, 255))],
    "umd6": [Legend(_WATER | _MODIS | _MIXED | {15: "Non-vegetated"}, (255,))],
    "igbp": [Legend(_IGBP | {17: "Water"}, (255,))],
    "igbp5": [Legend(_WATER | _IGBP, (254, 255))],
    "worldcover": [Legend(_WORLDCOVER, (0, 255))],
    "corine": [
        Legend(_CORINE, _CORINE_GAPS),
        Legend(dict(enumerate(_CORINE.values(), start=1)), _CORINE_GAPS),
    ],
    "nlcd": [Legend(_NLCD, (0, 250, 255))],
}


def read_legend(name: str | None) -> list[Legend]:
    """Return the numberings of a named legend or a legend table; with no name, an empty one."""
    if name is None:
        return [Legend()]
    key = re.sub(r"[\W_]", "", name).lower()
    if key in NAMED:
        return NAMED[key]
    path = Path(name).expanduser()
    if not (exists(path) and path.is_file()):
        raise InputError(
            f"--legend is one of {listing(NAMED)}, or a table of codes and labels; "
            f"{name[:200]!r} is neither."
        )
    return [_from_table(read_table(path, "the legend"))]


def parse_merges(merges: Sequence[str]) -> dict[int, str]:
    """Return the group of each class that ``--merge`` names.

    >>> parse_merges(["forest=1-3", "farm=12+14"])
    {1: 'forest', 2: 'forest', 3: 'forest', 12: 'farm', 14: 'farm'}
    """
    groups: dict[int, str] = {}
    for merge in merges:
        name, _, terms = (part.strip() for part in merge.partition("="))
        ranges = [re.fullmatch(r"\s*(\d+)\s*(?:-\s*(\d+)\s*)?", term) for term in terms.split("+")]
        spans = [range(int(found[1]), int(found[2] or found[1]) + 1) for found in ranges if found]
        sound = len(spans) == len(ranges) and all(0 < s.stop - s.start <= 10**5 for s in spans)
        if not (sound and re.fullmatch(r"[^\W\d]\w*", name)):
            raise InputError(
                f"--merge {merge!r} is not a name with its codes, such as forest=1-5 or farm=12+14."
            )
        for code in (code for span in spans for code in span):
            if groups.setdefault(code, name) != name:
                raise InputError(f"--merge puts class {code} in both {groups[code]} and {name}.")
    return groups


def column_word(text: str) -> str:
    """Return a class's name as it stands in a column's name.

    >>> column_word(" Very wet / peat")
    'very_wet_peat'
    """
    return re.sub(r"\W+", "_", text.lower()).strip("_")


def _from_table(table: Table) -> Legend:
    columns = [str(column) for column in table.frame.columns]
    code = table.find("code", "value", "gridcode", "class_code", "id") or columns[0]
    group = table.find("group")
    others = [column for column in columns if column not in (code, group)]
    label = table.find("label", "name", "class_name", "description") or next(iter(others), group)
    if label is None or not 0 < len(table) <= MOST_CLASSES:
        raise InputError(
            f"{table.name} is no legend. It needs a column of codes and one of labels, "
            f"for up to {MOST_CLASSES:,} classes."
        )
    numbers = table.numbers(code)
    repeated = np.ones(len(table), dtype=bool)
    repeated[np.unique(numbers, return_index=True)[1]] = False
    faulty = np.flatnonzero(~(numbers % 1 == 0) | repeated)
    if faulty.size:
        raise InputError(f"{table.row(faulty[0])}: {code} must be a whole number, listed once.")
    codes = [int(number) for number in numbers]
    labels = dict(zip(codes, table.text(label).fillna(""), strict=True))
    gaps = tuple(code for code, text in labels.items() if header_key(text) == "nodata")
    groups = zip(codes, table.names(group).fillna(""), strict=True) if group else ()
    return Legend(
        {code: text or f"Class {code}" for code, text in labels.items() if code not in gaps},
        nodata=gaps,
        groups={code: column_word(text) for code, text in groups if column_word(text)},
    )
