# The target `mass_experiment`: two mocks of the disk, each with a control whose ages are shuffled.
# An entry of the same name in your own config replaces one of these.
simulations:
  mock-milky-way: {kind: disk, rows: 50000}
  mock-milky-way-control: {kind: disk, rows: 50000, shuffle_ages: true}
  mock-red-clump: {kind: disk, rows: 50000, stage: red_clump}
  mock-red-clump-control: {kind: disk, rows: 50000, stage: red_clump, shuffle_ages: true}

models:
  mock-milky-way: &model
    kind: mass
    table: results/simulated/mock-milky-way.parquet
    features: [teff, logg, feh, mg_fe]
    label_kind: initial
    shap: true
    credit: Trained on simulated stars.
  mock-milky-way-control: {<<: *model, table: results/simulated/mock-milky-way-control.parquet}
  mock-red-clump: {<<: *model, table: results/simulated/mock-red-clump.parquet}
  mock-red-clump-control: {<<: *model, table: results/simulated/mock-red-clump-control.parquet}
