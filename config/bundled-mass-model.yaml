# Rebuilds the bundled `giants`; see docs/masses.md.
models:
  bundled-giants:
    kind: mass
    table: data/seismic/apokasc2_dr17.parquet
    features: [teff, logg, feh, alpha_m, c_n]
    optional_features: [c_n]
    # Measured on APO-K2, by `benchmarks/masses.py --giants`.
    label_factor: 0.972
    systematic_error: 0.057
    scale: APOGEE DR17
    credit: >-
      Seismic masses from APOKASC-2 (Pinsonneault+2018), with APOGEE DR17 parameters.
      Offset and systematic error from APO-K2.
