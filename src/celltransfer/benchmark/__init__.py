"""What the Snakemake workflow does: plan, prepare, run, score and collect."""
