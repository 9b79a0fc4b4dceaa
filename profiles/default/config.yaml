# Snakemake loads this profile by itself. `--resources mem_mb=16000 gpu=1` replaces both totals.
__use_yte__: true
__definitions__:
  - import glob, os

resources:
  mem_mb: ?int(0.9 * os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e6)
  gpu: ?max(1, len(glob.glob("/dev/nvidia[0-9]*")))
keep-going: true
rerun-incomplete: true
scheduler: greedy # the default solves a linear program before each job
