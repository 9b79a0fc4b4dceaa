from celltransfer.benchmark.collect import score_pair
from celltransfer.benchmark.step import run_step

run_step(score_pair)
