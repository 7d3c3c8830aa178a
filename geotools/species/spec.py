"""Tools that map each species and follow it through the years."""

from geotools.species import trends_spec  # noqa: F401 (importing it registers its tool)
