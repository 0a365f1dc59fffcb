rule simulate_table:
    output:
        table=SIMULATED,
    log:
        "results/logs/simulate_table/{name}.log",
    params:
        job=lambda wildcards: PLAN.simulate_job(wildcards.name),
    localrule: True
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --table {output.table:q}"
