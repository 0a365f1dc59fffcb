# The demo, which runs when no other config is given. All its stars are simulated.
# For your own survey, start from template.yaml; README.md lists every key.

simulations:
  survey: {rows: 100000, clocks: all, clusters: 6, seed: 1}

catalogues:
  demo:
    path: results/simulated/survey.parquet
    clocks: all
    prior: population
    group_by: group
    carry: [true_age_myr] # the report draws it beside the inferred distribution
