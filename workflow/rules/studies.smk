rule paper:
    """Both benchmarks, the case studies, the ablations and every figure."""
    input:
        results_of(*PLAN.selected, *PLAN.studies),
    localrule: True


use rule partial as figures with:
    log:
        "results/figures.log",
    params:
        script=script("redraw_figures"),
        config=config_as_json,
