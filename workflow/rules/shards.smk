rule ingest_shard:
    input:
        source_files,
    output:
        canonical=STARS,
    log:
        "results/logs/ingest_shard/{name}/{product}-{shard}.log",
    params:
        job=lambda w: PLAN.catalogues[w.name].ingest_job(w.product, w.shard),
    shell:
        "{STEP} steps.ingest {threads} {log:q} {params.job:q} --canonical {output.canonical:q}"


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


# Snakemake would delete the old dataset file by file, and a kill could leave some of its rows.
rule retire_dataset:
    input:
        lambda wildcards: each_shard(RESULT, wildcards, wildcards.product),
    output:
        temp(RETIRED),
    params:
        old=DATASET,
        hidden=DATASET.replace("{product}", ".{product}.old"),
    localrule: True
    shell:
        "rm -rf {params.hidden:q}; [ ! -e {params.old:q} ] || mv {params.old:q} {params.hidden:q};"
        " rm -rf {params.hidden:q}; touch {output:q}"


rule gather_shards:
    input:
        RETIRED,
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
        "{STEP} result_steps.gather {threads} {log:q} {params.job:q} --shards {input.shards:q}"
        " --dataset {output.dataset:q} --summary {output.summary:q}"
