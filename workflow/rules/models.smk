rule try_settings:
    input:
        training_tables,
    output:
        trials=TRIALS,
    log:
        "results/logs/try_settings/{name}/{trial}.log",
    params:
        job=lambda wildcards: PLAN.models[wildcards.name].search_job(wildcards.trial),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --trials {output.trials:q}"


rule hold_out:
    input:
        training_tables,
        trials=each(TRIALS, "trial", "trials"),
    output:
        groups=HELD_OUT_GROUPS,
        stars=HELD_OUT_STARS,
    log:
        "results/logs/hold_out/{name}/{fold}.log",
    params:
        job=lambda wildcards: PLAN.models[wildcards.name].hold_out_job(wildcards.fold),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --trials {input.trials:q}"
        " --groups {output.groups:q} --stars {output.stars:q}"


rule train_network:
    input:
        training_tables,
        trials=each(TRIALS, "trial", "choices"),
    output:
        network="results/models/{name}/network.npz",
        history="results/models/{name}/history.csv",
    log:
        "results/logs/train_network/{name}.log",
    params:
        job=lambda wildcards: PLAN.models[wildcards.name].train_job(),
    resources:
        **GPU,
    priority: 10
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --trials {input.trials:q}"
        " --network {output.network:q} --history {output.history:q}"


rule build_grid:
    input:
        network=rules.train_network.output.network,
        groups=each(HELD_OUT_GROUPS, "fold", "folds"),
    output:
        model=MODEL,
    log:
        "results/logs/build_grid/{name}.log",
    params:
        job=lambda wildcards: PLAN.models[wildcards.name].grid_job(),
    wildcard_constraints:
        name=models_of(NetworkPlan),
    threads: 8
    resources:
        **GPU,
    priority: 10
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --network {input.network:q}"
        " --groups {input.groups:q} --model {output.model:q}"


rule report_validation:
    input:
        mending,
        model=MODEL,
        groups=each(HELD_OUT_GROUPS, "fold", "folds"),
        stars=each(HELD_OUT_STARS, "fold", "folds"),
        trials=each(TRIALS, "trial", "trials"),
    output:
        touch(hidden_receipt(VALIDATION)),
    log:
        "results/logs/report_validation/{name}.log",
    params:
        job=lambda wildcards: PLAN.models[wildcards.name].report_job(validation_of(wildcards.name)),
    wildcard_constraints:
        name=models_of(NetworkPlan),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --model {input.model:q}"
        " --groups {input.groups:q} --stars {input.stars:q} --trials {input.trials:q}"
