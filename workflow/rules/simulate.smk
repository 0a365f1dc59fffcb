rule simulate_table:
    input:
        lambda wildcards: as_inputs([]),
    output:
        table=SIMULATED,
    log:
        "results/logs/simulate_table/{name}.log",
    localrule: True
    conda:
        "../envs/jobs.yaml"
    params:
        step=step,
        job=lambda wildcards: PLAN.simulate_job(wildcards.name),
    shell:
        "{params.step} {log:q} {params.job:q} --table {output.table:q}"
