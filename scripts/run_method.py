from celltransfer.benchmark.step import run_step
from celltransfer.benchmark.supervisor import supervise

run_step(supervise)
