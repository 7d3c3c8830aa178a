"""The atlas, which spans the subjects from records to maps."""
