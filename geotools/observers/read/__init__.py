"""Read checklists: eBird downloads, and the tables of any other scheme."""
