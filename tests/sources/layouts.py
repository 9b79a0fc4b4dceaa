"""Small made-up files in each source's real layout, with its quirks."""

import gzip
import io
import shutil
import tarfile
import zipfile
import zlib
from dataclasses import dataclass
from importlib.resources import files

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.io import mmwrite
from scipy.sparse import coo_matrix, csc_matrix, csr_matrix

ORTHOLOGS = pd.read_csv(files("celltransfer") / "data/orthologs_mouse_human.tsv.gz", sep="\t").iloc[::140][:120]
MOUSE, HUMAN = list(ORTHOLOGS["mouse_symbol"]), list(ORTHOLOGS["human_symbol"])
CELL_CLASS = "Cell class (determined from clustering of all cells)"
DROPPED = object()


@dataclass
class Sample:
    """Counts with the source's labels (`raw`), and what a right conversion makes of them."""

    values: pd.DataFrame
    raw: pd.Series
    types: pd.Series
    xy: pd.DataFrame

    @property
    def kept(self):
        return self.types.index[[kind is not DROPPED for kind in self.types]]


def sample(labels, genes, name="c{}", each=12):
    """`labels` maps each of the source's labels to its type, to None (unlabelled) or to DROPPED."""
    rng = np.random.default_rng(zlib.crc32(f"{name}{list(labels)}".encode()))
    raw = rng.permutation(np.repeat(list(labels), each))
    cells = pd.Index([name.format(number + 1) for number in range(len(raw))])
    values = pd.DataFrame(rng.poisson(rng.uniform(1.5, 5, len(genes)), (len(raw), len(genes))), cells, genes)
    types = pd.Series([labels[label] for label in raw], cells, dtype=object)
    xy = pd.DataFrame(rng.uniform(0, 500, (len(raw), 2)).round(2), cells, ["X", "Y"])
    return Sample(values, pd.Series(raw, cells, dtype=object), types, xy)


def same(*names):
    return {name: name for name in names}


def backwards(table):
    """So that a join by position, where names are due, gives a wrong result."""
    return table.iloc[::-1]


def write_mtx(values, folder, prefix="", genes="genes"):
    with gzip.open(folder / f"{prefix}matrix.mtx.gz", "wb") as stream:
        mmwrite(stream, coo_matrix(values.T))
    features = pd.DataFrame({"id": [f"ENS{number:011}" for number in range(values.shape[1])], "name": values.columns})
    features.to_csv(folder / f"{prefix}{genes}.tsv.gz", sep="\t", header=False, index=False)
    values.index.to_frame().to_csv(folder / f"{prefix}barcodes.tsv.gz", header=False, index=False)


def write_10x_h5(values, path, kinds=None):
    matrix = csr_matrix(values.to_numpy())
    with h5py.File(path, "w") as file:
        for name, array in {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}.items():
            file[f"matrix/{name}"] = array
        file["matrix/shape"] = values.shape[::-1]
        file["matrix/barcodes"] = np.array(values.index, "S")
        file["matrix/features/id"] = file["matrix/features/name"] = np.array(values.columns, "S")
        if kinds:
            file["matrix/features/feature_type"] = np.array(kinds, "S")


def h5ad(values, obs, layout=csr_matrix, **more):
    return AnnData(layout(values.to_numpy(np.float32)), obs=obs, var=pd.DataFrame(index=values.columns), **more)


def visual_cortex(folder, authors):
    shared = same("ExcitatoryL4", "Inhibitory", "Astro")
    spots = sample(shared | {"Non-known": DROPPED}, MOUSE, "cell{}")
    spots = Sample(*(part.rename(index=lambda cell: f"cell{int(cell[4:]) - 1}") for part in vars(spots).values()))
    spots.values.to_csv(folder / "Spatial_count.txt", sep="\t", index=False)
    spots.xy.to_csv(folder / "Locations_seqfish.txt", sep="\t", index=False)
    pd.DataFrame({"louvain": 3, "celltype": spots.raw.to_numpy()}).to_csv(folder / "Spatial_annotate.txt", sep="\t")

    cells = sample(shared | {"VLMC": DROPPED}, MOUSE, "F1S4_160108_{:03}_A01")
    labels = pd.DataFrame({"subclass": "L4", "celltype": cells.raw})
    backwards(labels).to_csv(folder / "scRNA_annotate.txt", sep="\t")
    matrix = cells.values.assign(Rare=np.arange(len(labels)) < 9).astype(int).T
    matrix["unlabelled_cell"] = 7  # would be the rare gene's tenth
    genes = pd.DataFrame({"gene_symbol": matrix.index, "gene_entrez_id": range(70_000, 70_000 + len(matrix))})
    matrix.index = genes["gene_entrez_id"].astype(str).to_numpy()
    with zipfile.ZipFile(folder / "mouse_VISp_gene_expression_matrices_2018-06-14.zip", "w") as archive:
        archive.writestr("mouse_VISp_2018-06-14_exon-matrix.csv", matrix.to_csv(quoting=2))
        archive.writestr("mouse_VISp_2018-06-14_intron-matrix.csv", (matrix + 1).to_csv(quoting=2))
        archive.writestr("mouse_VISp_2018-06-14_genes-rows.csv", genes.to_csv(index=False, quoting=2))

    place = authors / "mouse_visual_cortex"
    place.mkdir()
    data = h5ad(spots.values, spots.raw.to_frame("celltype"), np.asarray, obsm={"spatial": spots.xy.to_numpy()})
    data.write_h5ad(place / "seqfish+_spatial.h5ad")
    h5ad(cells.values, labels, csc_matrix).write_h5ad(place / "smart_seq2_scrna.h5ad")
    return {"seqfish_cortex": spots, "allen_visp": cells}


def hypothalamus(folder, authors):
    labels = {"Astrocyte": "Astrocytes", "OD Mature 3": "Mature oligodendrocyte", "Pericytes": "Mural"}
    spots = sample(labels | {"Ambiguous": DROPPED}, MOUSE, "6749ccb4-{}", each=60)
    row = np.arange(len(spots.raw))
    spots.values = spots.values.div(1.1 + row / 71, axis=0).round(6)  # counts per cell volume
    obs = pd.DataFrame({"Animal_ID": np.array([1, 1, 3, 4, 17])[row % 5]}, spots.raw.index)
    obs = obs.assign(Animal_sex="Female", Behavior="Naive", Bregma=np.where(row % 5 == 1, -0.28999999, 0.26000001))
    obs = obs.assign(Centroid_X=spots.xy["X"], Centroid_Y=spots.xy["Y"], Cell_class=spots.raw, Neuron_cluster_ID="")
    spots.types[obs["Animal_ID"] == 17] = DROPPED
    values = spots.values.copy()
    for position, name in enumerate(["Blank_1", "Blank_2", "Blank_3", "Blank_4", "Blank_5", "Fos"]):
        values.insert(7 * position, name, np.nan if name == "Fos" else 0.5)
    obs.join(values).to_csv(folder / "Moffitt_and_Bambah-Mukku_et_al_merfish_all_cells.csv", index_label="Cell_ID")

    cells = sample(same(*labels.values()) | {"Unstable": DROPPED}, MOUSE, "AAACCTGAGATG{}-1")
    write_mtx(cells.values, folder, "GSE113576_")
    table = backwards(pd.DataFrame({"Sex": "F", CELL_CLASS: cells.raw}).rename_axis("Cell name"))
    table.to_excel(folder / "aau5324_Moffitt_Table-S1.xlsx", sheet_name="Supplemental_Table_1")
    with pd.ExcelWriter(folder / "NIHMS1024025-supplement-Table_S1.xlsx") as book:
        table.to_excel(book, sheet_name="Supplemental_Table_1", startrow=1)
        book.sheets["Supplemental_Table_1"]["A1"] = "Table S1. Cells and their clusters"

    place = authors / "mouse_hypothalamus"
    place.mkdir()
    h5ad(values, obs, np.asarray).write_h5ad(place / "GSE113576_Moffitt_and_Bambah-Mukku_et_al_merfish.h5ad")
    h5ad(cells.values, table.loc[cells.raw.index]).write_h5ad(place / "GSE113576_scrna.h5ad")
    return {"merfish_hypothalamus": spots, "moffitt_scrna": cells}


def lung(folder, authors):
    spots = sample({"tumor 9": "tumors", "monocyte": "macrophage", "fibroblast": "fibroblast"}, HUMAN, each=30)
    row = np.arange(len(spots.raw))
    obs = pd.DataFrame({"fov": np.where(row % 2, 20, 1), "cell_ID": row // 2 + 1, "cell_type": spots.raw})
    names = dict(zip(obs.index, obs["fov"].astype(str) + "_" + obs["cell_ID"].astype(str), strict=True))
    spots = Sample(*(part.rename(index=names) for part in vars(spots).values()))
    both = pd.concat([obs.assign(sample="LUAD-9 R2"), obs.assign(sample="LUAD-9 R1")], ignore_index=True)
    counts = pd.concat([spots.values + 1, spots.values])
    data = h5ad(np.log1p(counts), both.rename(index=str), layers={"counts": csr_matrix(counts.to_numpy(np.float32))})
    data.obsm["spatial"] = np.vstack([spots.xy + 1, spots.xy])
    data.write_h5ad(folder / "cosmx_human_nsclc_clustered.h5ad")

    labels = {"cancer cells pt 1": "tumors", "macrophages ": "macrophage", "normal  lung fibroblasts": "fibroblast"}
    cells = sample(labels | {"erythroblasts": DROPPED}, HUMAN, "AAACATACCTGA{}_1")
    loom = folder / "Thienpont_Tumors_52k_v4_R_fixed.loom"
    with h5py.File(loom, "w") as file:
        file.create_dataset("matrix", data=cells.values.T.to_numpy(np.float64), chunks=(16, 16), compression="gzip")
        file["row_attrs/Gene"] = np.array(HUMAN, "S")
        file["col_attrs/CellID"] = np.array(cells.raw.index, "S")
        file["col_attrs/ClusterName"] = np.array(cells.raw, "S")
        file["col_attrs/Embedding"] = np.zeros(len(cells.raw), [("_X", float), ("_Y", float)])
    loom.with_suffix(".loom.gz").write_bytes(gzip.compress(loom.read_bytes()))

    place = authors / "human_NSCLC"
    place.mkdir()
    obs = obs.rename(index=names).assign(CenterX_global_px=spots.xy["X"], CenterY_global_px=spots.xy["Y"])
    h5ad(spots.values.assign(NegPrb3=1), obs).write_h5ad(place / "CosMx_SMI_spatial.h5ad")
    h5ad(cells.values, cells.raw.to_frame("ClusterName")).write_h5ad(place / "10X_scrna.h5ad")
    return {"cosmx_lung9": spots, "lambrechts_lung": cells}


def slidetags(folder, authors):
    spots = sample(same("Excitatory", "Oligo", "Endothelial"), HUMAN, "AAACCCAAG{}-1")
    top = folder / "human_cortex"
    top.mkdir()
    unplaced = (spots.values[:5] + 1).rename(index=lambda cell: f"T{cell}")
    write_mtx(pd.concat([unplaced, spots.values]), top, genes="features")
    table = backwards(spots.xy.assign(cell_type=spots.raw))
    table.loc["not_in_the_matrix"] = [1, 2, "Oligo"]
    rows = table.to_csv(header=False)
    (top / "spatial.csv").write_text(f"NAME,X,Y,cell_type\nTYPE,numeric,numeric,group\n{rows}")
    with tarfile.open(folder / "slidetag_human_cortex.tar.gz", "w:gz") as archive:
        archive.add(top, top.name)
        archive.addfile(tarfile.TarInfo(f"{top.name}/._spatial.csv"), io.BytesIO())
    shutil.rmtree(top)

    var = pd.DataFrame({"feature_name": HUMAN}, ORTHOLOGS["human_ensembl"].to_numpy())
    data = AnnData(obs=spots.raw.to_frame("cell_type"), var=var, layers={"counts": csr_matrix(spots.values.to_numpy())})
    data.obsm["spatial"] = spots.xy[["Y", "X"]].to_numpy()
    data.write_h5ad(folder / "slidetags_human_cortex_filtered.h5ad")

    (authors / "human_prefrontal_cortex").mkdir(exist_ok=True)
    data = h5ad(spots.values, spots.raw.to_frame("celltype"), obsm={"spatial": spots.xy.to_numpy()})
    data.write_h5ad(authors / "human_prefrontal_cortex/slide_tag_human_spatial.h5ad")
    return {"slidetags_pfc": spots}


def slidetags_references(folder, authors):
    labels = {"L2/3_CUX2": "Excitatory", "LAMP5_NOS1": "Inhibitory", "Oligo": "Oligo", "Vas": "Endothelial"}
    human = sample(labels | {"PN_dev": DROPPED}, HUMAN, "AAACCTG{}-RL1777_2d_v2", each=60)
    rank = human.raw.groupby(human.raw).cumcount()
    adult = rank < np.where(human.raw == "Vas", 3, 55)
    human.types[~adult & (human.raw != "Vas")] = DROPPED
    obs = pd.DataFrame({"major_clust": human.raw, "stage_id": np.where(adult, "Adult", "Fetal")})
    data = h5ad(human.values, obs, layers={"ds_norm_cts": human.values.to_numpy() / 3})
    data.write_h5ad(folder / "RNA-all_full-counts-and-downsampled-CPM.h5ad")

    mouse = sample({"Excitatory": "Excitatory", "NF Oligo": "Oligo", "Endo": "Endothelial"}, MOUSE, "PFC1_{}", each=20)
    young = np.arange(len(mouse.raw)) < 6
    mouse.types[young] = DROPPED
    mouse.values["Young"] = young.astype(int)  # kept, though no adult cell has it
    rare = (np.arange(len(young)) < 2).astype(int)
    mouse.values.assign(Rare=rare).T.to_csv(folder / "GSE124952_expression_matrix.csv.gz", quoting=2)
    obs = pd.DataFrame({"nGene": 99, "CellType": mouse.raw, "DevStage": np.where(young, "P21", "Adult")})
    obs.to_csv(folder / "GSE124952_meta_data.csv.gz")

    (authors / "human_prefrontal_cortex").mkdir(exist_ok=True)
    data = h5ad(mouse.values[~young], obs[~young].assign(celltype=mouse.raw))
    data.write_h5ad(authors / "human_prefrontal_cortex/GSE124952_10X_mouse_scrna.h5ad")
    return {"herring_pfc": human, "mouse_pfc": mouse}


def breast(folder, authors):
    shared = same("B_Cells", "DCIS_1", "Stromal_&_T_Cell_Hybrid")
    spots = sample(shared | {"Unlabeled": None}, HUMAN, "{}")
    prefix = "Xenium_FFPE_Human_Breast_Cancer_Rep1"
    kinds = ["Gene Expression"] * len(HUMAN) + ["Negative Control Probe", "Blank Codeword"]
    values = spots.values.assign(NegControlProbe_00042=1, BLANK_0006=2)
    write_10x_h5(values, folder / f"{prefix}_cell_feature_matrix.h5", kinds)
    spots.xy.set_axis(["x_centroid", "y_centroid"], axis=1).to_csv(
        folder / f"{prefix}_cells.csv.gz", index_label="cell_id"
    )

    cells = sample({name.replace("_", " "): name for name in shared}, [*HUMAN, HUMAN[0]], "AAACAAGC{}-1")
    droplets = (cells.values // 4).rename(index=lambda cell: f"T{cell}")
    kinds = ["Gene Expression"] * cells.values.shape[1]
    write_10x_h5(pd.concat([droplets, cells.values]), folder / "GSM7782698_count_raw_feature_bc_matrix.h5", kinds)
    write_10x_h5(cells.values, folder / "Chromium_FFPE_Human_Breast_Cancer_filtered.h5", kinds)
    with pd.ExcelWriter(folder / "Cell_Barcode_Type_Matrices.xlsx") as book:
        table = pd.DataFrame({"Barcode": cells.raw.index, "Annotation": cells.raw})
        backwards(table).to_excel(book, sheet_name="scFFPE-Seq", index=False)
        table = pd.DataFrame({"Barcode": spots.raw.index.astype(int), "Cluster": spots.raw})
        backwards(table).to_excel(book, sheet_name="Xenium R1 Fig1-5 (supervised)", index=False)
    return {"xenium_breast": spots, "scffpe_breast": cells}


def tisch(folder, cohort, patients, id_column):
    """A further patient's id starts with the first one's, as P60 does with P6."""
    ids = [*patients, f"{patients[0]}0"]
    cells = sample({"Malignant": "Malignant", "Mono/Macro ": "Mono/Macro", "NK": "NK"}, HUMAN, each=12 * len(ids))
    owners = cells.raw.groupby(cells.raw).cumcount().map(lambda number: ids[number % len(ids)])
    names = {cell: f"{owner if id_column == 'Cell' else 'lib'}@{cell}" for cell, owner in owners.items()}
    cells.types[owners == ids[-1]] = DROPPED
    cells.values = np.log1p(cells.values.div(cells.values.sum(axis=1), axis=0) * 10_000)
    table = pd.DataFrame({"Cell": pd.Series(names), "Cluster": 0, "Celltype (malignancy)": "Immune cells"})
    table["Celltype (major-lineage)"] = cells.raw
    table["Patient"] = owners if id_column == "Patient" else owners.map(lambda owner: f"BC_{ids.index(owner)}")
    if id_column == "Sample":
        table["Sample"] = owners + "_tumor"
    backwards(table).to_csv(folder / f"{cohort}_CellMetainfo_table.tsv", sep="\t", index=False)
    cells = Sample(*(part.rename(index=names) for part in vars(cells).values()))
    write_10x_h5(cells.values, folder / f"{cohort}_expression.h5")
    return cells


def write_all(folder, catalog):
    """Every file of the catalog, and the authors' files under authors/. Returns each dataset's Sample."""
    (folder / "authors").mkdir(parents=True)
    samples = {}
    for write in (visual_cortex, hypothalamus, lung, slidetags, slidetags_references, breast):
        samples |= write(folder, folder / "authors")
    for number, (name, entry) in enumerate(catalog["datasets"].items()):
        if entry["converter"] == "tisch":
            id_column = ("Patient", "Sample", "Cell")[number % 3]
            samples[name] = tisch(folder, name, entry["options"]["patients"], id_column)
        elif entry["converter"] == "gene_sets":
            # Enrichr leaves the second field empty, and ends its lines with a tab.
            link, end = ("", "\t") if name == "kegg_mouse" else ("link", "")
            lines = ["\t".join([f"SET_{start}", link, *HUMAN[start : start + 8]]) + end for start in range(5)]
            (folder / entry["inputs"]["gmt"][0]).write_text("\n".join(lines) + "\n")
    return samples
