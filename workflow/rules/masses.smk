rule grow_forest:
    input:
        training_tables,
    output:
        forest=FOREST,
    log:
        "results/logs/grow_forest/{name}/{subset}.log",
    params:
        job=lambda wildcards: PLAN.models[wildcards.name].grow_job(wildcards.subset),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --forest {output.forest:q}"


rule assemble_forests:
    input:
        mending,
        forests=each(FOREST, "subset", "subsets"),
    output:
        model=MODEL,
        receipt=touch(hidden_receipt(VALIDATION)),
    log:
        "results/logs/assemble_forests/{name}.log",
    params:
        job=lambda wildcards: PLAN.models[wildcards.name].assemble_job(validation_of(wildcards.name)),
    wildcard_constraints:
        name=models_of(ForestPlan),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --forests {input.forests:q}"
        " --model {output.model:q}"


rule mass_experiment:
    input:
        mending,
        expand(hidden_receipt(VALIDATION), name=EXPERIMENT["models"]),
        mocks=expand(SIMULATED, name=EXPERIMENT["models"]),
    output:
        touch(receipt(EXPERIMENT_FOLDER)),
    log:
        "results/logs/mass_experiment.log",
    params:
        job=job("forest.experiment", validations=expand(VALIDATION, name=EXPERIMENT["models"]), folder=EXPERIMENT_FOLDER),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --mocks {input.mocks:q}"
