rule date_groups:
    input:
        stars=all_of(STARS),
        repeats=all_of(REPEATS),
        trained=trained_model,
    output:
        groups=GROUPS_PART,
        p_coeval=P_COEVAL,
    log:
        "results/logs/date_groups/{name}/{part}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=2000, minutes=60),
    params:
        step=step,
        job=lambda w: CATALOGUES[w.name].groups_job(w.part),
    shell:
        "{params.step} {log:q} {params.job:q} --stars {input.stars:q} --repeats {input.repeats:q}"
        " --trained {input.trained:q} --groups {output.groups:q} --p_coeval {output.p_coeval:q}"


rule join_groups:
    input:
        parts=all_of(GROUPS_PART),
    output:
        groups=GROUPS,
    log:
        "results/logs/join_groups/{name}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(minutes=20),
    params:
        step=step,
        job=job("results.join_groups"),
    shell:
        "{params.step} {log:q} {params.job:q} --parts {input.parts:q} --groups {output.groups:q}"


rule size_shard:
    input:
        unpack(shard_inputs),
        repeats=all_of(REPEATS),
    output:
        usable=USABLE,
    log:
        "results/logs/size_shard/{name}/{shard}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=1500, minutes=20),
    params:
        step=step,
        job=lambda w: CATALOGUES[w.name].date_job("ages", w.shard, "size"),
    shell:
        "{params.step} {log:q} {params.job:q} --stars {input.stars:q} --matches {input.matches:q}"
        " --repeats {input.repeats:q} --usable {output.usable:q}"


rule count_shard:
    input:
        unpack(shard_inputs),
        usable=all_of(USABLE),
        repeats=all_of(REPEATS),
        trained=trained_model,
    output:
        census=CENSUS,
    log:
        "results/logs/count_shard/{name}/{shard}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=1500, minutes=20),
    params:
        step=step,
        job=lambda w: CATALOGUES[w.name].date_job("ages", w.shard, "count"),
    shell:
        "{params.step} {log:q} {params.job:q} --stars {input.stars:q} --matches {input.matches:q}"
        " --repeats {input.repeats:q} --trained {input.trained:q} --usable {input.usable:q}"
        " --census {output.census:q}"


rule infer_distribution:
    input:
        censuses=all_of(CENSUS),
    output:
        table=DISTRIBUTION,
    log:
        "results/logs/infer_distribution/{name}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=1500, minutes=20),
    params:
        step=step,
        job=lambda w: CATALOGUES[w.name].distribution_job(),
    shell:
        "{params.step} {log:q} {params.job:q} --censuses {input.censuses:q} --table {output.table:q}"


rule date_shard:
    input:
        unpack(shard_inputs),
        repeats=all_of(REPEATS),
        p_coeval=all_of(P_COEVAL),
        trained=trained_model,
        prior=inferred_prior,
    output:
        result=RESULT,
    log:
        "results/logs/date_shard/{name}/{product}-{shard}.log",
    group:  # each job of a group would need a GPU of its own
        None if TOP.gpu_shards else "date"
    conda:
        "../envs/jobs.yaml"
    threads: shard_threads
    resources:
        **needs(mem_mb=1500, minutes=20, gpu=TOP.gpu_shards),
    params:
        step=step,
        job=lambda w: CATALOGUES[w.name].date_job(w.product, w.shard),
    shell:
        "{params.step} {log:q} {params.job:q} --stars {input.stars:q} --matches {input.matches:q}"
        " --repeats {input.repeats:q} --p_coeval {input.p_coeval:q} --trained {input.trained:q}"
        " --prior {input.prior:q} --result {output.result:q}"
