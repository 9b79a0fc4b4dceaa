rule run_method:
    """Run one method on one pair. A method that fails leaves a record too, so that the report goes on."""
    input:
        lambda wildcards: method_job(wildcards).inputs,
    output:
        "results/{suite}/runs/{pair}/{method}.{tag}.json",
    log:
        "results/{suite}/logs/{pair}/{method}.{tag}.log",
    wildcard_constraints:
        method=method_pattern(gpu=False),
    priority: lambda wildcards: estimates.priority(JOBS, *planned_run(wildcards))
    retries: estimates.ATTEMPTS - 1
    conda:
        method_environment
    threads: 1
    resources:
        mem_mb=method_memory_mb,
        runtime=estimates.runtime_minutes(PLAN.config["time_limit"]),
        attempts_left=attempts_left,
        gpu=0,
    params:
        python=method_python,
        script=script("run_method"),
        job=lambda wildcards: method_job(wildcards).argument,
        setting=method_setting,
    shell:
        "MEM_MB={resources.mem_mb} RUNTIME={resources.runtime} ATTEMPTS_LEFT={resources.attempts_left}"
        " GPUS={resources.gpu} THREADS={threads} {params.python:q} {params.script:q} {params.job:q} > {log:q} 2>&1"


# The same body under a second name, so that a profile can send these jobs to another partition.
use rule run_method as run_gpu_method with:
    wildcard_constraints:
        method=method_pattern(gpu=True),
    resources:
        mem_mb=method_memory_mb,
        runtime=estimates.runtime_minutes(PLAN.config["time_limit"]),
        attempts_left=attempts_left,
        gpu=int(PLAN.config["gpu"]),
