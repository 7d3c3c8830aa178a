"""When not to trust the species' maps and their total."""

from geotools.core.checks import Check
from geotools.models.community.posterior import Community
from geotools.species.community import SpeciesModel

# The simulations and real lists behind these limits are in the manual's methods.
_PATCHY = 0.3
_LEAST_COMPLETE = 0.25
_FEW_SPECIES = 20
_COMPARE = "Use them to compare cells."


def map_checks(model: SpeciesModel) -> list[Check]:
    """Return the checks, with the one on repeat visits first."""
    checks, community = [Check("repeats", "warn", model.no_total or "")], model.community
    if community is None:
        return checks
    if not model.no_total:
        checks = _on_totals(model, community)
    moving = "The fit was still moving when it stopped. Try a coarser --grid."
    return [*checks, _check("convergence", community.has_settled, "It settled.", moving)]


def _on_totals(model: SpeciesModel, community: Community) -> list[Check]:
    revisited = model.visits > 1
    share = model.found[revisited].sum() / community.chance[revisited].sum()
    shown = f"Cells with repeat visits have records of {share:.0%} of their estimated species."
    count = model.found.shape[1]
    return [
        _check(
            "repeats",
            share >= _LEAST_COMPLETE,
            shown,
            f"{shown} The totals' level then rests on the model more than on the records. "
            f"{_COMPARE} A coarser --grid brings more repeats.",
        ),
        _check(
            "patchiness",
            community.variances["patchiness"] <= _PATCHY,
            "A species is about equally easy to find in all its cells.",
            "Species are listed far more often in some of their cells than in others. The totals "
            "then miss species that are very scarce in a cell: they may be 10 to 25% low, and "
            f"their intervals too narrow. {_COMPARE}",
        ),
        _check(
            "species_pool",
            count >= _FEW_SPECIES,
            f"The records hold {count:,} species.",
            f"With only {count} species, a visit often finds none and leaves no record. The totals "
            f"may then be a quarter too high. {_COMPARE}",
        ),
    ]


def _check(name: str, passes: bool, passed: str, warning: str) -> Check:
    return Check(name, "pass", passed) if passes else Check(name, "warn", warning)
