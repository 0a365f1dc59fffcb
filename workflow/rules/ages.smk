rule date_groups:
    input:
        stars=lambda wildcards: each_shard(stars_to_date(wildcards), wildcards, "ages"),
        trained=trained_model("ages"),
    output:
        groups=GROUPS,
        p_coeval=P_COEVAL,
    log:
        "results/logs/date_groups/{name}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].groups_job(),
    shell:
        "{STEP} steps.groups {threads} {log:q} {params.job:q} --stars {input.stars:q}"
        " --trained {input.trained:q} --groups {output.groups:q} --p_coeval {output.p_coeval:q}"


rule date_shard:
    input:
        stars=lambda wildcards: stars_to_date(wildcards).format(product="ages", **wildcards),
        trained=trained_model("ages"),
        p_coeval=if_grouped(P_COEVAL),
    output:
        ages=RESULT.replace("{product}", "ages"),
    log:
        "results/logs/date_shard/{name}/{shard}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].ages_job(wildcards.shard),
    shell:
        "{STEP} steps.ages {threads} {log:q} {params.job:q} --stars {input.stars:q}"
        " --trained {input.trained:q} --p_coeval {input.p_coeval:q} --ages {output.ages:q}"
