"""Layers and rasters, in and out."""
