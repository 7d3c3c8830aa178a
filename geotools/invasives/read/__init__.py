"""Read tables of sightings, and saved models."""
