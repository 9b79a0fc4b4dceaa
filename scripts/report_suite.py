from celltransfer.benchmark.reporting import report_suite
from celltransfer.benchmark.step import run_step

run_step(report_suite)
