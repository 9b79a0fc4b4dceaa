from celltransfer.benchmark.prepare import prepare_pair
from celltransfer.benchmark.step import run_step

run_step(prepare_pair)
