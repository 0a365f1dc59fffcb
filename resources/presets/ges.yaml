# The Gaia-ESO Survey, iDR4 and DR5, and the tables of Randich et al. 2018 on VizieR.
columns:
  id: [CNAME, OBJECT] # OBJECT names the star only in releases that have no CNAME
  teff: [TEFF]
  logg: [LOGG]
  gamma: [GAMMA]
  feh: [FEH, "[Fe/H]", __Fe_H_]
  ra: [RA, _RA, _RAJ2000]
  dec: [DECLINATION, DEC, _DE, _DEJ2000]
  p_member: [MEM3D, MembPA] # MembPB is a second population in NGC 2451 and NGC 2547

measurements:
  - {liew: EWC_LI, liew_err: E_EWC_LI, liew_is_limit: LIM_EWC_LI, deblended: true}
  - {liew: EW_LI, liew_err: E_EW_LI, liew_is_limit: LIM_EW_LI} # as measured
  # The same two in the survey's own database. VizieR's e_EWLi and l_EWLi are found beside EWLi.
  - {liew: EWcLi, liew_err: EWcLiErr, liew_is_limit: EWcLiLim, deblended: true}
  - {liew: EWLi, liew_err: EWLiErr, liew_is_limit: limEWLi}
abundances:
  - {a_li: LI1, a_li_err: E_LI1, a_li_is_limit: LIM_LI1}
liew_unit: mA
null_values: [-9999, -9.999995e+8]
no_value_flag: -1
zero_error_is_missing: true

# The flags on which the survey drops a star's parameters, at any confidence, less that for
# emission, which good young stars have.
quality:
  - not SNR < 5
  # S/N under 5, a broken spectrum, stray light from a calibration fibre
  - not TECH has 10005-* 10106-* 10108-*
  # The lines of two or more stars. iDR4's codes have four digits.
  - not PECULI has 20020-* 20030-* 20040-* 20070-* 2020? 2030? 2040?

# Molecular bands make lithium-free M dwarfs read 65-150 mA, and a few of them up to 300.
pseudo_continuum: {teff_below: 4100, liew_below: 300}
