"""From the options to lists of species by visit, and to the species that the user names."""
