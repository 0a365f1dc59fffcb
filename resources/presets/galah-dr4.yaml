# GALAH DR4: the main table, or the lithium catalogue (galah_dr4_vac_3dnlte_a_li).
columns:
  id: [sobject_id]
  teff: [teff]
  logg: [logg]
  feh: [fe_h]
  a_k: [a_ks] # ks_m, parallax and the errors are found by their own names
mass_is_fitted: true
logg_from_parallax: true
measurements:
  - {liew: ew_li, liew_err: e_ew_li_low, liew_err_upper: e_ew_li_upp, deblended: true}
  - {liew: EW, liew_err: e_EW_low, liew_err_upper: e_EW_upp, deblended: true}
liew_unit: mA # VizieR's label says Angstrom; the values are in mA
quality: [flag_a_li or flag_ALi < 4] # see galah-dr3.yaml
