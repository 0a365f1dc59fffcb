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
        "{STEP} mass_steps.grow {threads} {log:q} {params.job:q} --forest {output.forest:q}"


rule assemble_forests:
    input:
        forests=each(FOREST, "subset", "subsets"),
    output:
        model=MODEL,
        folder=directory(VALIDATION),
    log:
        "results/logs/assemble_forests/{name}.log",
    params:
        job=lambda wildcards: PLAN.models[wildcards.name].assemble_job(),
    wildcard_constraints:
        name=models_of("mass"),
    shell:
        "{STEP} mass_steps.assemble {threads} {log:q} {params.job:q} --forests {input.forests:q}"
        " --model {output.model:q} --folder {output.folder:q}"


rule weigh_shard:
    input:
        shard_inputs("masses"),
        trained=trained_model("masses"),
    output:
        masses=RESULT.replace("{product}", "masses"),
    log:
        "results/logs/weigh_shard/{name}/{shard}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].masses_job(wildcards.shard),
    shell:
        "{STEP} mass_steps.masses {threads} {log:q} {params.job:q} --stars {input.stars:q}"
        " --trained {input.trained:q} --masses {output.masses:q}"


rule mass_experiment:
    input:
        validations=expand(VALIDATION, name=EXPERIMENT["models"]),
        mocks=expand(SIMULATED, name=EXPERIMENT["models"]),
    output:
        folder=directory("results/mass_experiment"),
    log:
        "results/logs/mass_experiment.log",
    params:
        job=job("report"),
    shell:
        "{STEP} mass_steps.experiment {threads} {log:q} {params.job:q}"
        " --validations {input.validations:q} --mocks {input.mocks:q} --folder {output.folder:q}"
