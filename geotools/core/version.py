"""The versions of the product, and of the summaries that it writes and reads back."""

__version__ = "0.2.0"
SUMMARY_FORMAT = 1
