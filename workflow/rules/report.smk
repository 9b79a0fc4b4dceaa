rule report_suite:
    input:
        rules.gather_suite.output,
    output:
        page=report(
            "results/{suite}/report.html",
            caption="../report/page.rst",
            category="{suite}",
            labels={"item": "Report"},
        ),
        figures=report(
            directory("results/{suite}/figures"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="{suite}",
            subcategory="Figures",
            labels={"figure": "{figure}"},
        ),
    log:
        "results/{suite}/logs/report.log",
    priority: estimates.HIGHEST_PRIORITY
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=doubling(4000),
        runtime=120,
    params:
        script=script("report_suite"),
        config=config_as_json,
        job=wildcards_as_json,
        code=[
            code_hash("benchmark.reporting", "report", "studies"),
            file_stamp(str(CHECKOUT / "resources" / "published.tsv")),
        ],
    shell:
        "python3 {params.script:q} {params.config:q} {params.job:q} 2>&1 | tee {log:q}"


rule partial:
    """Score and report whatever has finished, without running a method. It can run beside the benchmark."""
    log:
        "results/partial.log",
    localrule: True
    conda:
        "../../envs/core.yaml"
    threads: 1
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        script=script("report_finished"),
        config=config_as_json,
    shell:
        "python3 {params.script:q} {params.config:q} 2>&1 | tee {log:q}"
