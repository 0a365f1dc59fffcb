rule train_network:
    input:
        lambda wildcards: as_inputs(PLAN.training_tables(wildcards.name)),
    output:
        network="results/models/{name}/network.npz",
        history="results/models/{name}/history.csv",
    log:
        "results/logs/train_network/{name}.log",
    params:
        job=lambda wildcards: PLAN.train_job(wildcards.name),
    priority: 10
    shell:
        "{STEP} train {threads} {log:q} {params.job:q}"
        " --network {output.network:q} --history {output.history:q}"


rule build_grid:
    input:
        network=rules.train_network.output.network,
    output:
        model=MODEL,
    log:
        "results/logs/build_grid/{name}.log",
    params:
        job=lambda wildcards: PLAN.grid_job(wildcards.name),
    threads: 8
    priority: 10
    shell:
        "{STEP} grid {threads} {log:q} {params.job:q} --network {input.network:q}"
        " --model {output.model:q}"
