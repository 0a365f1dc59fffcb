# snakemake --profile profiles/slurm, or: starclock run --slurm
# Memory and time are set in the rules. The account and partitions are keys of the config.
executor: slurm
jobs: 200
retries: 2
latency-wait: 60
set-threads:
  build_grid: 2
  export_table: 2

# Jobs of a few seconds share an allocation. Gathering and simulating run locally.
# The rule date_shard names its own group, `date`.
groups:
  - ingest_shard=ingest
  - grow_forest=grow
group-components:
  - ingest=2
  - date=2
  - grow=2
