"""Spatial fields: one exact prior, and two sparse ones that approximate it."""
