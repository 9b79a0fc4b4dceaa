import anndata
import pytest
import yaml

from celltransfer.benchmark.plan import Plan


@pytest.fixture
def plan(root):
    """Builds the plan for the default config with some keys changed."""
    defaults, studies = (
        yaml.safe_load((root / "config" / name).read_text()) for name in ("config.yaml", "studies.yaml")
    )
    defaults["suites"] |= studies["suites"]
    return lambda **config: Plan(defaults | config)


@pytest.fixture
def sheet(tmp_path, root):
    """Writes a sheet, beside a small `cells.h5ad`, from rows that change a default pair."""
    anndata.read_h5ad(root / "resources/demo/starmap_mpfc.h5ad")[::5].copy().write_h5ad(tmp_path / "cells.h5ad")
    default = {"pair": "one", "reference": "cells.h5ad", "query": "cells.h5ad", "labels": "cell_type"}
    default |= {"reference_where": "section=s2,s3", "query_where": "section=s1"}

    def write(*changes):
        rows = [default | change for change in changes or [{}]]
        columns = list(dict.fromkeys(column for row in rows for column in row))
        lines = [columns, *([row.get(column, "") for column in columns] for row in rows)]
        (tmp_path / "pairs.tsv").write_text("".join("\t".join(line) + "\n" for line in lines))
        return tmp_path / "pairs.tsv"

    return write


@pytest.fixture
def grant():
    """The variables through which a rule tells the supervisor its limits."""
    limits = {"CELLTRANSFER_TIME_LIMIT": "5", "RUNTIME": "10", "MEM_MB": "4000", "ATTEMPTS_LEFT": "0"}
    return limits | {"THREADS": "1", "GPUS": "0", "CELLTRANSFER_SHARED_GPUS": "1"}
