rule plot_results:
    input:
        lambda w: receipt(tables_of(w.name)["ages"]),
        groups=lambda wildcards: tables_of(wildcards.name).get("groups", []),
        trained=trained_model,
        prior=inferred_prior,
    output:
        touch(hidden_receipt(PLOTS)),
    log:
        "results/logs/plot_results/{name}.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(),
    params:
        step=step,
        job=lambda w: CATALOGUES[w.name].plot_job(placed(tables_of(w.name)["ages"]), placed(PLOTS.format(**w))),
    shell:
        "{params.step} {log:q} {params.job:q} --groups {input.groups:q} --trained {input.trained:q}"
        " --prior {input.prior:q}"


rule export_table:
    input:
        lambda w: receipt(tables_of(w.name)[w.table]),
    output:
        exported=EXPORT,
    log:
        "results/logs/export_table/{name}/{table}.{suffix}.log",
    conda:
        "../envs/jobs.yaml"
    threads: lambda wildcards: 1 if wildcards.suffix == "fits" else 8
    resources:
        **needs(minutes=60),
    params:
        step=step,
        job=lambda w: job("results.export", table=placed(tables_of(w.name)[w.table])),
    shell:
        "{params.step} {log:q} {params.job:q} --exported {output.exported:q}"


rule write_report:
    input:
        list(map(receipt, reported())),
    output:
        report=REPORT,
    log:
        "results/logs/write_report.log",
    conda:
        "../envs/jobs.yaml"
    resources:
        **needs(),
    params:
        step=step,
        job=report_job(),
    shell:
        "{params.step} {log:q} {params.job:q} --report {output.report:q}"


# So that a folder can still be named as a target.
for folder in FOLDERS:

    rule:
        name:
            placed(folder)
        input:
            receipt(folder),
