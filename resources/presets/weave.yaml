# WEAVE L2 files (*_APS.fits), data model 8.0. They publish no lithium: name your own column under
# `columns`, or join a table of equivalent widths on CNAME. A star recurs across single, stack and
# superstack files; see `repeats`.
hdu: STAR_TABLE
columns:
  id: [CNAME]
  teff: [TEFF]
  logg: [LOGG]
  feh: [FEH, MH]
  alpha_fe: [ALPHA]
quality: [FLAG_FR == 1] # 1 is good
