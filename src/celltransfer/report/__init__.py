"""Figures and pages: the benchmark report, and the report of one run."""
