# The Gaia-ESO Survey, iDR4 and DR5: FITS, or CSV from the ESO archive.
columns:
  id: [CNAME, OBJECT] # OBJECT names the star only in releases that have no CNAME
  teff: [TEFF]
  logg: [LOGG]
  gamma: [GAMMA]
  feh: [FEH]
  ra: [RA]
  dec: [DECLINATION, DEC]
  p_member: [MEM3D]

measurements:
  - {liew: EWC_LI, liew_err: E_EWC_LI, liew_is_limit: LIM_EWC_LI, deblended: true}
  - {liew: EW_LI, liew_err: E_EW_LI, liew_is_limit: LIM_EW_LI} # as measured
liew_unit: mA
null_values: [-9999, -9.999995e+8]
no_value_flag: -1
zero_error_is_missing: true

# Molecular bands make lithium-free M dwarfs read 65-150 mA, and a few of them up to 300.
pseudo_continuum: {teff_below: 4100, liew_below: 300}
