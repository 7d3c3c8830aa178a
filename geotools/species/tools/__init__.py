"""One module for each tool, with its run and its report."""
