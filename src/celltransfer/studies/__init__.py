"""The papers' case studies and ablations: analyses and figures on top of a suite's results."""
