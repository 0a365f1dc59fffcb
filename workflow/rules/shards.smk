rule match_join:
    input:
        source_files,
        earlier=lambda w: all_of(MATCHES)(w)[: int(w.join)],
    output:
        matches=MATCHES,
    log:
        "results/logs/match_join/{name}/{product}-{join}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=2000, minutes=60),
    params:
        step=step,
        job=lambda w: CATALOGUES[w.name].match_job(w.product),
    shell:
        "{params.step} {log:q} {params.job:q} --earlier {input.earlier:q} --matches {output.matches:q}"


rule ingest_shard:
    input:
        source_files,
        matches=all_of(MATCHES),
    output:
        canonical=STARS,
    log:
        "results/logs/ingest_shard/{name}/{product}-{shard}.log",
    conda:
        "../envs/jobs.yaml"
    threads: shard_threads
    resources:
        **needs(mem_mb=1500, minutes=20),
    params:
        step=step,
        job=lambda w: CATALOGUES[w.name].ingest_job(w.product, w.shard),
    shell:
        "{params.step} {log:q} {params.job:q} --matches {input.matches:q} --canonical {output.canonical:q}"


rule merge_repeats:
    input:
        stars=all_of(STARS),
    output:
        repeats=REPEATS,
    log:
        "results/logs/merge_repeats/{name}/{product}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=2000, minutes=60),
    params:
        step=step,
        job=lambda w: CATALOGUES[w.name].merge_job(w.product),
    shell:
        "{params.step} {log:q} {params.job:q} --stars {input.stars:q} --repeats {output.repeats:q}"


rule gather_shards:
    input:
        shards=all_of(RESULT),
    output:
        summary=f"{DATASET}.json",
    log:
        "results/logs/gather_shards/{name}/{product}.log",
    localrule: True
    conda:
        "../envs/jobs.yaml"
    params:
        step=step,
        job=lambda w: CATALOGUES[w.name].gather_job(placed(DATASET.format(**w))),
    shell:
        "{params.step} {log:q} {params.job:q} --shards {input.shards:q} --summary {output.summary:q}"
