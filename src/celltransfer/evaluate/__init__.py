"""Scores, ranks and tests."""
