# The demo, which runs when no other config is given. All its stars are simulated.
# For your own survey, start from template.yaml; README.md lists every key.

simulations:
  calibration: {kind: calibration, rows: 4000}
  survey: {rows: 1000000, seed: 1}

models:
  demo:
    table: results/simulated/calibration.parquet
    credit: Trained on simulated stars; not for science.

catalogues:
  demo:
    path: results/simulated/survey.parquet
    model: demo
