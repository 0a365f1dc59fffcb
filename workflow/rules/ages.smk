rule ingest_shard:
    input:
        source_files,
    output:
        stars=STARS,
    log:
        "results/logs/ingest_shard/{name}/{shard}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].ingest_job(wildcards.shard),
    shell:
        "{STEP} ingest {threads} {log:q} {params.job:q} --stars {output.stars:q}"


rule merge_repeats:
    input:
        stars=STARS,
        everything=each_shard(STARS),
    output:
        merged=MERGED,
    log:
        "results/logs/merge_repeats/{name}/{shard}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].merge_job(wildcards.shard),
    shell:
        "{STEP} merge {threads} {log:q} {params.job:q} --stars {input.stars:q}"
        " --everything {input.everything:q} --merged {output.merged:q}"


rule date_groups:
    input:
        stars=lambda wildcards: each_shard(stars_to_date(wildcards))(wildcards),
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
        stars=lambda wildcards: stars_to_date(wildcards).format(**wildcards),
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
