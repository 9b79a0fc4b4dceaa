rule prepare_reference:
    """Store a reference once, however many pairs and suites share it."""
    input:
        lambda wildcards: JOBS.reference(wildcards.key).inputs,
    output:
        "results/.references/{key}.json",
    log:
        "results/.references/{key}.log",
    priority: estimates.HIGHEST_PRIORITY
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: estimates.reference_memory_mb(JOBS, wildcards.key, attempt),
        runtime=60,
    params:
        script=script("prepare_reference"),
        job=lambda wildcards: JOBS.reference(wildcards.key).argument,
    shell:
        "python3 {params.script:q} {params.job:q} 2>&1 | tee {log:q}"


rule prepare_pair:
    """Store the query that methods read, and apart from it the true types."""
    input:
        lambda wildcards: pair_job(wildcards).inputs,
    output:
        "results/{suite}/prepared/{pair}/pair.json",
    log:
        "results/{suite}/logs/{pair}/prepare.log",
    priority: estimates.HIGHEST_PRIORITY
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: estimates.loading_memory_mb(
            JOBS, PLAN.suite(wildcards.suite).pairs[wildcards.pair].query, attempt
        ),
        runtime=60,
    params:
        script=script("prepare_pair"),
        job=lambda wildcards: pair_job(wildcards).argument,
    shell:
        "python3 {params.script:q} {params.job:q} 2>&1 | tee {log:q}"
