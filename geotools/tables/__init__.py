"""Delimited text, workbooks, archives, headers, dates and numbers."""
