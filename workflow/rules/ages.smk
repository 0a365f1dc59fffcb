rule ingest_shard:
    input:
        source_files,
    output:
        stars="results/{name}/shards/{shard}/stars.parquet",
    log:
        "results/logs/ingest_shard/{name}/{shard}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].ingest_job(wildcards.shard),
    shell:
        "{STEP} ingest {threads} {log:q} {params.job:q} --stars {output.stars:q}"


rule date_groups:
    input:
        stars=each_shard(rules.ingest_shard.output.stars),
        trained=trained_model,
    output:
        groups=GROUPS,
        p_coeval=P_COEVAL,
    log:
        "results/logs/date_groups/{name}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].groups_job(),
    shell:
        "{STEP} groups {threads} {log:q} {params.job:q} --stars {input.stars:q}"
        " --trained {input.trained:q} --groups {output.groups:q} --p_coeval {output.p_coeval:q}"


rule date_shard:
    input:
        stars=rules.ingest_shard.output.stars,
        trained=trained_model,
        p_coeval=if_grouped(P_COEVAL),
    output:
        ages="results/{name}/shards/{shard}/ages.parquet",
    log:
        "results/logs/date_shard/{name}/{shard}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].ages_job(wildcards.shard),
    shell:
        "{STEP} ages {threads} {log:q} {params.job:q} --stars {input.stars:q}"
        " --trained {input.trained:q} --p_coeval {input.p_coeval:q} --ages {output.ages:q}"


rule gather_ages:
    input:
        shards=each_shard(rules.date_shard.output.ages),
    output:
        dataset=directory(DATASET),
        summary="results/{name}/summary.json",
    log:
        "results/logs/gather_ages/{name}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].gather_job(),
    localrule: True
    shell:
        "{STEP} gather {threads} {log:q} {params.job:q} --shards {input.shards:q}"
        " --dataset {output.dataset:q} --summary {output.summary:q}"


rule plot_results:
    input:
        dataset=DATASET,
        groups=if_grouped(GROUPS),
        trained=trained_model,
    output:
        plots=directory(PLOTS),
    log:
        "results/logs/plot_results/{name}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].plot_job(),
    shell:
        "{STEP} plot {threads} {log:q} {params.job:q} --dataset {input.dataset:q}"
        " --groups {input.groups:q} --trained {input.trained:q} --plots {output.plots:q}"
