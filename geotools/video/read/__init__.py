"""The output of detectors and annotation programs, one module a format."""
