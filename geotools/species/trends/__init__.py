"""Which species increase and which decline, from lists of species by visit."""
