# snakemake --profile profiles/slurm, or: starclock run --slurm
# Add your slurm_account and slurm_partition under default-resources, or on the command line.
executor: slurm
jobs: 200
retries: 2
latency-wait: 60

# Memory is about twice the peaks in docs/performance.md, and doubles with each retry. Minutes are
# ten times the measured ones or more, for slow file systems.
default-resources:
  mem_mb: 1000 * 2 ** (attempt - 1)
  runtime: 10 * attempt
set-resources:
  ingest_shard: {mem_mb: 1500 * 2 ** (attempt - 1), runtime: 20 * attempt}
  match_join: {mem_mb: 2000 * 2 ** (attempt - 1), runtime: 60 * attempt}
  merge_repeats: {mem_mb: 2000 * 2 ** (attempt - 1), runtime: 60 * attempt}
  date_shard: {mem_mb: 1500 * 2 ** (attempt - 1), runtime: 20 * attempt}
  date_groups: {mem_mb: 2000 * 2 ** (attempt - 1), runtime: 60 * attempt}
  grow_forest: {mem_mb: 1500 * 2 ** (attempt - 1), runtime: 20 * attempt}
  assemble_forests: {mem_mb: 1500 * 2 ** (attempt - 1)}
  join_groups: {runtime: 20 * attempt}
  export_table: {runtime: 60 * attempt}
  try_settings: {mem_mb: 2000 * 2 ** (attempt - 1), runtime: 60 * attempt}
  hold_out: {mem_mb: 2000 * 2 ** (attempt - 1), runtime: 30 * attempt}
  # These two also ask for a GPU, unless the config has `gpu: false`.
  train_network: {mem_mb: 2000 * 2 ** (attempt - 1), runtime: 30 * attempt}
  build_grid: {mem_mb: 2000 * 2 ** (attempt - 1), runtime: 30 * attempt}
set-threads:
  build_grid: 2
  export_table: 2

# Jobs of a few seconds share an allocation. Gathering and simulating run locally.
groups:
  - ingest_shard=ingest
  - date_shard=date
  - grow_forest=grow
group-components:
  - ingest=2
  - date=2
  - grow=2
