"""The doors: one runner behind the Python functions, the command and the QGIS worker."""
