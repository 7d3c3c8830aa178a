"""Read features, and the legends of land-cover rasters."""
