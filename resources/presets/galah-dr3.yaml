# The GALAH DR3 lithium catalogue.
columns:
  id: [sobject_id]
  teff: [teff_DR3]
  logg: [logg_DR3]
  feh: [fe_h_DR3]
logg_from_parallax: true
measurements:
  - {liew: EW, liew_err: e_EW_low, liew_err_upper: e_EW_upp, deblended: true}
liew_unit: mA
# Flag 1 makes the abundance a limit, but the equivalent width is still a measurement. Dropping
# those rows would bias a sample young, and so would a cut on flag_sp.
quality: [flag_ALi < 4]
