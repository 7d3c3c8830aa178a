"""The tool that tells which species increase and which decline."""
