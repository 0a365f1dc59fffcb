# Rebuilds the bundled `giants`; see docs/masses.md.
models:
  bundled-giants:
    kind: mass
    table: data/seismic/apokasc2_dr17.parquet
    features: [teff, logg, feh, alpha_m, c_n]
    optional_features: [c_n]
    scale: APOGEE DR17
    credit: Seismic masses from APOKASC-2 (Pinsonneault+2018), with APOGEE DR17 parameters.
