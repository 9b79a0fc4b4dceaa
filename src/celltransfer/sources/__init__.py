"""Downloading the benchmark's datasets, and converting them to one layout."""
