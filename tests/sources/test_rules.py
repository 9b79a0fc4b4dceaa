"""The real rules, on the loopback mirror."""

import pandas as pd

from celltransfer.records import read_json


def test_every_source_from_download_to_report(mirror, snakemake):
    lost = "BRCA_GSE143423_expression.h5"
    mirror.faults.update({f"/{number}/{lost}": [404] for number in (0, 1)})
    mirror.faults["/0/GSE113576_matrix.mtx.gz"] = ["cut"]
    mirror.faults["/0/Cell_Barcode_Type_Matrices.xlsx"] = [b"<html>Sign in</html>"]
    mirror.faults["/0/Moffitt_and_Bambah-Mukku_et_al_merfish_all_cells.csv"] = [b"another,checksum\n"]
    platforms = ["seqFISH+", "MERFISH", "CosMx", "Slide-tags", "Xenium"]
    cohorts = ["AEL_GSE142213", "CRC_EMTAB8107", "BRCA_GSE143423"]  # TISCH2's other four have the same layouts
    config = mirror.config(preset="quick", methods="majority", cohorts=",".join(platforms + cohorts))
    catalog = mirror.catalog()

    output = snakemake(mirror.folder, "all", catalog.record("mouse_pfc"), **config).stdout
    assert catalog.is_ready("mouse_pfc")
    assert f"Get {lost} from" in output
    spatial, cancer = (
        pd.read_csv(mirror.folder / f"results/{suite}/scores.tsv", sep="\t") for suite in ("spatial", "cancer")
    )
    assert list(spatial["group"]) == platforms
    assert list(spatial["status"]) == ["ok"] * 5, list(spatial["reason"])
    assert cancer["status"].value_counts().to_dict() == {"ok": 2, "skipped": 1}, list(cancer["reason"])
    assert cancer["accuracy"].dropna().between(0.33, 0.34).all()  # three types of one size
    assert "413,376" in (mirror.folder / "results/spatial/report.html").read_text()
    assert lost in (mirror.folder / "results/cancer/report.html").read_text()


def test_a_later_run_makes_only_what_is_missing(mirror, snakemake):
    names = ["go_bp_mouse", "reactome_mouse", "kegg_mouse"]
    mirror.content["datasets"] = {name: mirror.content["datasets"][name] for name in names}
    lost = "m2.cp.reactome.v2023.2.Mm.symbols.gmt"
    mirror.faults[f"/0/{lost}"] = [404]
    catalog = mirror.catalog()

    snakemake(mirror.folder, "data", **mirror.config())
    assert read_json(catalog.record("reactome_mouse"))["status"] == "missing"
    assert not catalog.record("kegg_mouse").exists()
    made = catalog.record("go_bp_mouse").stat().st_mtime_ns

    mirror.place(lost)
    mirror.requests.clear()
    snakemake(mirror.folder, "data", **mirror.config(kegg=True))
    assert all(map(catalog.is_ready, names))
    assert mirror.requests == ["/0/KEGG_2019_Mouse.gmt"]
    assert catalog.record("go_bp_mouse").stat().st_mtime_ns == made


def test_no_network(mirror, closed_port, snakemake):
    for name, entry in mirror.content["files"].items():
        entry["urls"] = [f"{closed_port}/{name}"]
    process = snakemake(mirror.folder, check=False, **mirror.config(preset="quick", methods="majority"))
    assert process.returncode == 2
    assert "No network" in process.stdout and "make demo" in process.stdout
    assert not mirror.catalog().folder.exists()
