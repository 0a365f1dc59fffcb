# APOGEE DR17 allStar, for the mass and isochrone clocks; the spectra do not cover lithium.
# [C/N] is C_FE - N_FE, and each error is found beside its value, as in TEFF_ERR and C_FE_ERR.
columns:
  id: [APOGEE_ID]
  teff: [TEFF]
  logg: [LOGG]
  feh: [FE_H]
  alpha_m: [ALPHA_M]
  c_fe: [C_FE]
  n_fe: [N_FE]
  alpha_fe: [ALPHA_M]
  kmag: [K]
  a_k: [AK_TARG]
  parallax: [GAIAEDR3_PARALLAX, GAIA_PARALLAX]
  parallax_err: [GAIAEDR3_PARALLAX_ERROR, GAIA_PARALLAX_ERROR]
  ra: [RA]
  dec: [DEC]
null_values: [-9999, -9999.99]
quality:
  - ASPCAPFLAG & 8388608 == 0 # bit 23, STAR_BAD
  - EXTRATARG & 16 == 0 # bit 4, DUPLICATE: the star has another row in allStar
