"""Baselines that run their own published package. docs/methods/baselines.md lists every setting and shim."""
