rule plot_results:
    input:
        lambda w: receipt(tables_of(w.name)["ages"]),
        groups=lambda wildcards: tables_of(wildcards.name).get("groups", []),
        trained=trained_model,
    output:
        touch(hidden_receipt(PLOTS)),
    log:
        "results/logs/plot_results/{name}.log",
    params:
        job=lambda w: CATALOGUES[w.name].plot_job(tables_of(w.name)["ages"], PLOTS.format(**w)),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --groups {input.groups:q} --trained {input.trained:q}"


rule export_table:
    input:
        lambda w: receipt(tables_of(w.name)[w.table]),
    output:
        exported=EXPORT,
    log:
        "results/logs/export_table/{name}/{table}.{suffix}.log",
    params:
        job=lambda w: job("results.export", table=tables_of(w.name)[w.table]),
    threads: lambda wildcards: 1 if wildcards.suffix == "fits" else 8
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --exported {output.exported:q}"


rule write_report:
    input:
        list(map(receipt, reported())),
    output:
        report=REPORT,
    log:
        "results/logs/write_report.log",
    params:
        job=report_job(),
    shell:
        "{STEP} {threads} {log:q} {params.job:q} --report {output.report:q}"
