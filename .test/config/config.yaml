# A run of a few seconds: snakemake --directory .test --configfile .test/config/config.yaml
simulations:
  survey: {rows: 1000}
catalogues:
  survey: {path: results/simulated/survey.parquet}
