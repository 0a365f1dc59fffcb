rule date_groups:
    input:
        stars=lambda wildcards: each_shard(stars_to_date(wildcards), wildcards, "ages"),
        trained=trained_model("ages"),
    output:
        groups=GROUPS_PART,
        chances=CHANCES,
    log:
        "results/logs/date_groups/{name}/{part}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].groups_job(wildcards.part),
    shell:
        "{STEP} steps.groups {threads} {log:q} {params.job:q} --stars {input.stars:q}"
        " --trained {input.trained:q} --groups {output.groups:q} --chances {output.chances:q}"


rule join_groups:
    input:
        parts=each_group_part(GROUPS_PART),
    output:
        groups=GROUPS,
    log:
        "results/logs/join_groups/{name}.log",
    params:
        job=job("export"),
    shell:
        "{STEP} result_steps.join_groups {threads} {log:q} {params.job:q} --parts {input.parts:q}"
        " --groups {output.groups:q}"


rule date_shard:
    input:
        shard_inputs("ages"),
        trained=trained_model("ages"),
        chances=each_group_part(CHANCES),
    output:
        ages=RESULT.replace("{product}", "ages"),
    log:
        "results/logs/date_shard/{name}/{shard}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].ages_job(wildcards.shard),
    shell:
        "{STEP} steps.ages {threads} {log:q} {params.job:q} --stars {input.stars:q}"
        " --trained {input.trained:q} --chances {input.chances:q} --ages {output.ages:q}"
