"""Read species records: GBIF downloads and cubes, archives, portal exports and users' own files."""
