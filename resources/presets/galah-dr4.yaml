# The GALAH DR4 main table.
columns:
  id: [sobject_id]
  teff: [teff]
  logg: [logg]
  feh: [fe_h]
measurements:
  - {liew: ew_li, liew_err: e_ew_li_low, liew_err_upper: e_ew_li_upp, deblended: true}
liew_unit: mA # VizieR's label says Angstrom; the values are in mA
quality: [flag_a_li < 4] # see galah-dr3.yaml
