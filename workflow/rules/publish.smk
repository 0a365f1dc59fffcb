rule plot_results:
    input:
        dataset=DATASET.replace("{product}", "ages"),
        groups=lambda wildcards: tables_of(wildcards.name).get("groups", []),
        trained=trained_model("ages"),
    output:
        plots=directory(PLOTS),
    log:
        "results/logs/plot_results/{name}.log",
    params:
        job=lambda wildcards: PLAN.catalogues[wildcards.name].plot_job(),
    shell:
        "{STEP} result_steps.plot {threads} {log:q} {params.job:q} --dataset {input.dataset:q}"
        " --groups {input.groups:q} --trained {input.trained:q} --plots {output.plots:q}"


rule export_table:
    input:
        table=lambda wildcards: tables_of(wildcards.name)[wildcards.table],
    output:
        exported=EXPORT,
    log:
        "results/logs/export_table/{name}/{table}.{suffix}.log",
    params:
        job=job("export"),
    threads: lambda wildcards: 1 if wildcards.suffix == "fits" else 8
    shell:
        "{STEP} result_steps.export {threads} {log:q} {params.job:q} --table {input.table:q}"
        " --exported {output.exported:q}"


rule write_report:
    input:
        reported(),
    output:
        report=REPORT,
    log:
        "results/logs/write_report.log",
    params:
        job=report_job(),
    shell:
        "{STEP} result_steps.page {threads} {log:q} {params.job:q} --report {output.report:q}"
