from celltransfer.benchmark.schema import validate

with clear_errors():
    validate(CATALOG.content, "sources", CATALOG.settings["sources"])


wildcard_constraints:
    dataset="[^/]+",
    subfolder="(authors/)?",


# Both rules take `job` from a function of `output`, which Snakemake does not track: a config key that concerns one
# dataset, such as `kegg`, must not convert the others again.
rule download_dataset:
    """Get a dataset's raw files. One that cannot be had is reported, and the job still succeeds."""
    output:
        # Temporary, so that the files are looked for again whenever a conversion is due.
        temp(CATALOG.folder / "{subfolder}receipts/{dataset}.json"),
    log:
        CATALOG.folder / "{subfolder}logs/{dataset}.download.log",
    priority: estimates.HIGHEST_PRIORITY
    localrule: True
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=500,
        runtime=720,
    params:
        script=script("download_dataset"),
        job=lambda wildcards, output: CATALOG.job(wildcards.dataset),
    shell:
        "python3 {params.script:q} {params.job:q} 2>&1 | tee {log:q}"


rule convert_dataset:
    """Write the dataset as one file, and beside it the record of whether that could be done."""
    input:
        CATALOG.folder / "{subfolder}receipts/{dataset}.json",
    output:
        CATALOG.folder / "{subfolder}{dataset}.json",
    log:
        CATALOG.folder / "{subfolder}logs/{dataset}.convert.log",
    priority: estimates.HIGHEST_PRIORITY
    retries: estimates.ATTEMPTS - 1
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: CATALOG.conversion_mb(wildcards.dataset) * 2 ** (attempt - 1),
        runtime=120,
    params:
        script=script("convert_dataset"),
        job=lambda wildcards, output: CATALOG.job(wildcards.dataset),
        recipe=lambda wildcards: [CATALOG.fingerprint(wildcards.dataset), code_hash("sources.convert")],
    shell:
        "python3 {params.script:q} {params.job:q} 2>&1 | tee {log:q}"
