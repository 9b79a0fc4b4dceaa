for suite_name in ("demo", *PAPER_SUITES, "tutorials", *PLAN.studies):

    rule:
        name:
            suite_name
        input:
            results_of(suite_name),
        localrule: True


rule data:
    """Download and convert every dataset, as on a cluster's login node."""
    input:
        all_datasets,
    localrule: True
