import logging

from celltransfer.benchmark.step import run_step
from celltransfer.sources.catalog import Catalog
from celltransfer.sources.convert import convert_dataset

logging.basicConfig(format="%(message)s", level=logging.INFO)
run_step(lambda config, name: convert_dataset(Catalog.load(config), name))
