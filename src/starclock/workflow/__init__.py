"""The Snakemake workflow's Python side: planning the jobs, and what each job does."""
