rule tabulate_isochrones:
    input:
        lambda wildcards: as_inputs([]),
    output:
        tables=ISOCHRONE_TABLES,
    log:
        "results/logs/tabulate_isochrones/{name}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(mem_mb=3000, minutes=20),
    params:
        step=step,
        job=lambda wildcards: CATALOGUES[wildcards.name].tabulate_job(),
    shell:
        "{params.step} {log:q} {params.job:q} --tables {output.tables:q}"
