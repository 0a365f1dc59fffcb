rule ingest_shard:
    input:
        source_files,
    output:
        stars=STARS,
    log:
        "results/logs/ingest_shard/{name}/{product}-{shard}.log",
    params:
        job=lambda w: PLAN.catalogues[w.name].ingest_job(w.product, w.shard),
    shell:
        "{STEP} steps.ingest {threads} {log:q} {params.job:q} --stars {output.stars:q}"


rule merge_repeats:
    input:
        stars=STARS,
        everything=lambda wildcards: each_shard(STARS, wildcards, wildcards.product),
    output:
        merged=MERGED,
    log:
        "results/logs/merge_repeats/{name}/{product}-{shard}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].merge_job(wildcards.shard),
    shell:
        "{STEP} steps.merge {threads} {log:q} {params.job:q} --stars {input.stars:q}"
        " --everything {input.everything:q} --merged {output.merged:q}"


rule gather_shards:
    input:
        shards=lambda wildcards: each_shard(RESULT, wildcards, wildcards.product),
    output:
        dataset=directory(DATASET),
        summary=DATASET + ".json",
    log:
        "results/logs/gather_shards/{name}/{product}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].gather_job(),
    localrule: True
    shell:
        "{STEP} steps.gather {threads} {log:q} {params.job:q} --shards {input.shards:q}"
        " --dataset {output.dataset:q} --summary {output.summary:q}"
