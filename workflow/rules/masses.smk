rule grow_forest:
    input:
        training_tables,
    output:
        forest=FOREST,
    log:
        "results/logs/grow_forest/{name}/{subset}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=1500, minutes=20),
    params:
        step=step,
        job=lambda wildcards: PLAN.models[wildcards.name].grow_job(wildcards.subset),
    shell:
        "{params.step} {log:q} {params.job:q} --forest {output.forest:q}"


rule assemble_forests:
    input:
        forests=each(FOREST, "subset", "subsets"),
    output:
        model=MODEL,
        receipt=touch(hidden_receipt(VALIDATION)),
    log:
        "results/logs/assemble_forests/{name}.log",
    wildcard_constraints:
        name=models_of(ForestPlan),
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=1500),
    params:
        step=step,
        job=lambda w: PLAN.models[w.name].assemble_job(placed(validation_of(w.name))),
    shell:
        "{params.step} {log:q} {params.job:q} --forests {input.forests:q}" " --model {output.model:q}"


rule mass_experiment:
    input:
        expand(hidden_receipt(VALIDATION), name=EXPERIMENT["models"]),
        mocks=expand(SIMULATED, name=EXPERIMENT["models"]),
    output:
        touch(receipt(EXPERIMENT_FOLDER)),
    log:
        "results/logs/mass_experiment.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(),
    params:
        step=step,
        job=job(
            "forest.experiment",
            validations=list(map(placed, expand(VALIDATION, name=EXPERIMENT["models"]))),
            folder=placed(EXPERIMENT_FOLDER),
        ),
    shell:
        "{params.step} {log:q} {params.job:q} --mocks {input.mocks:q}"
