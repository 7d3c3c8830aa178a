"""Occupancy of many species at once, from lists whose effort is unknown."""
