"""Species records: reading them, and counting them on grids."""
