"""Where each species lives, how many live in each cell, and how they change."""
