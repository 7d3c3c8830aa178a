"""Hive clusters and the credibility of invasive-species sightings (Shi 2022)."""
