"""Occupancy: where something is present, when a visit can miss it."""
