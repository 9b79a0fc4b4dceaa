"""The real workflow, from a sheet to its report."""

import re
import shutil

import anndata
import pandas as pd

COLUMNS = (
    "pair task group method variant seed label_space status reason accuracy accuracy_shared weighted_precision "
    "weighted_recall weighted_f1 macro_f1 kappa coverage calibration_error novelty_auroc seconds peak_mb gpu_peak_mb "
    "device threads log"
)
AWKWARD = "it's a $(pair) `x`"


def planned_outputs(process):
    return set(re.findall(r"^ +output: (.*)", process.stdout, flags=re.MULTILINE))


def test_a_sheet_runs_and_only_what_changed_runs_again(snakemake, sheet, tmp_path):
    unlabelled = anndata.read_h5ad(tmp_path / "cells.h5ad")
    del unlabelled.obs["cell_type"]
    unlabelled.write_h5ad(tmp_path / 'new {cells} "1".h5ad')
    second = {"pair": AWKWARD, "query": 'new {cells} "1".h5ad'}
    config = {"pairs": sheet({}, second), "suite": "mine", "methods": "recast,majority", "seeds": 0}
    results = tmp_path / "results/mine"

    snakemake(tmp_path, **config)
    scores = pd.read_csv(results / "scores.tsv", sep="\t")
    assert list(scores) == COLUMNS.split()
    assert (scores["status"] == "ok").all() and (scores["task"] == "spatial").all() and (scores["peak_mb"] > 20).all()
    accuracy = scores.set_index(["pair", "method"])["accuracy"]
    assert accuracy["one", "recast"] > accuracy["one", "majority"] + 0.2 and accuracy[AWKWARD].isna().all()
    tables = [pd.read_csv(results / "labels" / pair / "recast.seed0.csv") for pair in ("one", AWKWARD)]
    assert tables[0].equals(tables[1])
    assert list(anndata.read_h5ad(results / "prepared/one/query.h5ad").obs) == ["section"]
    assert len(list((tmp_path / "results/.references").glob("*.h5ad"))) == 1
    assert "recast" in (results / "report.html").read_text()

    assert "Nothing to be done" in snakemake(tmp_path, **config).stdout
    snakemake(tmp_path, "--report", "bundle.zip", **config)
    assert (tmp_path / "bundle.zip").stat().st_size > 0

    # A report on a part has every row finished, and still must not stand in for the whole.
    (results / "figures/edited.pdf").touch()
    snakemake(tmp_path, "partial", **config | {"only": AWKWARD})
    assert "provisional" in (results / "report.html").read_text()
    assert (results / "figures/edited.pdf").exists() and not list(results.glob("figures/spatial_*"))
    outputs = planned_outputs(snakemake(tmp_path, "--dry-run", **config))
    assert any("scores.tsv" in output for output in outputs) and not any("/runs/" in output for output in outputs)

    sheet({}, second | {"query_where": "section=s2"})
    outputs = planned_outputs(snakemake(tmp_path, "--dry-run", **config))
    assert f"results/mine/runs/{AWKWARD}/recast.seed0.json" in outputs
    assert not any("/one" in output or ".references" in output for output in outputs)

    sheet({}, second)
    shutil.rmtree(results / "labels/one")
    outputs = planned_outputs(snakemake(tmp_path, "--dry-run", **config))
    assert "results/mine/runs/one/recast.seed0.json" in outputs and not any(AWKWARD in output for output in outputs)


def test_bad_input_ends_in_one_message(snakemake, sheet, tmp_path):
    for config in ({"pairs": sheet({"labels": "celltype"}), "methods": "majority"}, {"pair": "x.tsv"}):
        process = snakemake(tmp_path, check=False, **config)
        assert process.returncode != 0 and "Did you mean" in process.stdout and "Traceback" not in process.stdout


def test_a_dry_run_of_the_benchmark_says_what_lies_ahead(snakemake, tmp_path):
    output = snakemake(tmp_path, "--dry-run", preset="quick").stdout
    assert re.search(r"Suite spatial: 5 pairs.*core-hours", output) and re.search(r"To download: .*free: ", output)


def test_only_methods_that_can_use_a_gpu_ask_for_one(snakemake, root, tmp_path):
    profile = ("--profile", root / "profiles/gpu", "--list-conda-envs")
    environments = snakemake(tmp_path, "demo", *profile, check=False, methods="spcast", only="starmap_s1").stdout
    assert "core_cuda.yaml" in environments or not shutil.which("conda")
    output = snakemake(tmp_path, "demo", "--dry-run", gpu="true", methods="spcast,svm", only="starmap_s1").stdout
    requests = dict(re.findall(r"method=(\w+), tag.*?gpu=(\d)", output, flags=re.DOTALL))
    assert requests == {"spcast": "1", "svm": "0"}
