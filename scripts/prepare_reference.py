from celltransfer.benchmark.prepare import prepare_reference
from celltransfer.benchmark.step import run_step

run_step(prepare_reference)
