rule match_join:
    input:
        source_files,
        earlier=lambda w: all_of(MATCHES)(w)[: int(w.join)],
    output:
        matches=MATCHES,
    log:
        "results/logs/match_join/{name}/{product}-{join}.log",
    params:
        job=lambda w: CATALOGUES[w.name].match_job(w.product),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --earlier {input.earlier:q} --matches {output.matches:q}"


rule ingest_shard:
    input:
        source_files,
        matches=all_of(MATCHES),
    output:
        canonical=STARS,
    log:
        "results/logs/ingest_shard/{name}/{product}-{shard}.log",
    params:
        job=lambda w: CATALOGUES[w.name].ingest_job(w.product, w.shard),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --matches {input.matches:q} --canonical {output.canonical:q}"


rule merge_repeats:
    input:
        stars=all_of(STARS),
    output:
        repeats=REPEATS,
    log:
        "results/logs/merge_repeats/{name}/{product}.log",
    params:
        job=lambda w: CATALOGUES[w.name].merge_job(w.product),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --stars {input.stars:q} --repeats {output.repeats:q}"


rule gather_shards:
    input:
        mending,
        shards=all_of(RESULT),
    output:
        summary=DATASET + ".json",
    log:
        "results/logs/gather_shards/{name}/{product}.log",
    params:
        job=lambda w: CATALOGUES[w.name].gather_job(DATASET.format(**w)),
    localrule: True
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --shards {input.shards:q} --summary {output.summary:q}"
