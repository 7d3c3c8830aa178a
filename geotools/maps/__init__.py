"""Any layer as a web map."""
