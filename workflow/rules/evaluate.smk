rule score_pair:
    input:
        "results/{suite}/prepared/{pair}/pair.json",
        pair_records,
    output:
        "results/{suite}/scores/{pair}.json",
    log:
        "results/{suite}/logs/{pair}/score.log",
    priority: estimates.HIGHEST_PRIORITY
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=doubling(2000),
        runtime=30,
    params:
        script=script("score_pair"),
        config=config_as_json,
        job=wildcards_as_json,
        code=code_hash("benchmark.collect"),
    shell:
        "python3 {params.script:q} {params.config:q} {params.job:q} 2>&1 | tee {log:q}"


rule gather_suite:
    input:
        suite_scores,
    output:
        scores=report(
            "results/{suite}/scores.tsv",
            caption="../report/scores.rst",
            category="{suite}",
            labels={"item": "Scores"},
        ),
        summary="results/{suite}/suite.json",
    log:
        "results/{suite}/logs/gather.log",
    priority: estimates.HIGHEST_PRIORITY
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=1000,
        runtime=10,
    params:
        script=script("gather_suite"),
        config=config_as_json,
        job=wildcards_as_json,
    shell:
        "python3 {params.script:q} {params.config:q} {params.job:q} 2>&1 | tee {log:q}"
