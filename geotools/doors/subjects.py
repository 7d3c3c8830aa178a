"""The subjects' packages. Importing a subject's ``spec`` registers its tools."""

from importlib import import_module

# This order is that of the help and the manual.
SUBJECTS = (
    "records",
    "covariates",
    "richness",
    "atlases",
    "observers",
    "invasives",
    "video",
    "maps",
)


def register_tools() -> None:
    for subject in SUBJECTS:
        import_module(f"geotools.{subject}.spec")
