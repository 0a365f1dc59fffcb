rule try_settings:
    input:
        training_tables,
    output:
        trials=TRIALS,
    log:
        "results/logs/try_settings/{name}/{trial}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=2000, minutes=60),
    params:
        step=step,
        job=lambda wildcards: PLAN.models[wildcards.name].search_job(wildcards.trial),
    shell:
        "{params.step} {log:q} {params.job:q} --trials {output.trials:q}"


rule hold_out:
    input:
        training_tables,
        trials=each(TRIALS, "trial", "trials"),
    output:
        groups=HELD_OUT_GROUPS,
        stars=HELD_OUT_STARS,
    log:
        "results/logs/hold_out/{name}/{fold}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=2000, minutes=30),
    params:
        step=step,
        job=lambda wildcards: PLAN.models[wildcards.name].hold_out_job(wildcards.fold),
    shell:
        "{params.step} {log:q} {params.job:q} --trials {input.trials:q}"
        " --groups {output.groups:q} --stars {output.stars:q}"


rule train_network:
    input:
        training_tables,
        trials=each(TRIALS, "trial", "choices"),
    output:
        network=NETWORK,
        history=HISTORY,
    log:
        "results/logs/train_network/{name}.log",
    priority: 10
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=2000, minutes=30, gpu=TOP.gpu),
    params:
        step=step,
        job=lambda wildcards: PLAN.models[wildcards.name].train_job(),
    shell:
        "{params.step} {log:q} {params.job:q} --trials {input.trials:q}"
        " --network {output.network:q} --history {output.history:q}"


rule build_grid:
    input:
        network=NETWORK,
        groups=each(HELD_OUT_GROUPS, "fold", "folds"),
    output:
        model=MODEL,
    log:
        "results/logs/build_grid/{name}.log",
    wildcard_constraints:
        name=models_of(NetworkPlan),
    priority: 10
    conda:
        "../envs/jobs.yaml"
    threads: 8
    resources:
        **needs(mem_mb=2000, minutes=30, gpu=TOP.gpu),
    params:
        step=step,
        job=lambda wildcards: PLAN.models[wildcards.name].grid_job(),
    shell:
        "{params.step} {log:q} {params.job:q} --network {input.network:q}"
        " --groups {input.groups:q} --model {output.model:q}"


rule report_validation:
    input:
        model=MODEL,
        groups=each(HELD_OUT_GROUPS, "fold", "folds"),
        stars=each(HELD_OUT_STARS, "fold", "folds"),
        trials=each(TRIALS, "trial", "trials"),
    output:
        touch(hidden_receipt(VALIDATION)),
    log:
        "results/logs/report_validation/{name}.log",
    wildcard_constraints:
        name=models_of(NetworkPlan),
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(),
    params:
        step=step,
        job=lambda w: PLAN.models[w.name].report_job(placed(validation_of(w.name))),
    shell:
        "{params.step} {log:q} {params.job:q} --model {input.model:q}"
        " --groups {input.groups:q} --stars {input.stars:q} --trials {input.trials:q}"
