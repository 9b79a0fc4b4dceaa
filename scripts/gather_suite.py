from celltransfer.benchmark.collect import gather_suite
from celltransfer.benchmark.step import run_step

run_step(gather_suite)
