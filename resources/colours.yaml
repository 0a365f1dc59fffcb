# log10(Teff/K) as a Chebyshev series in each dereddened colour, over `range`. Fitted by
# scripts/fit_colours.py to the dwarf sequence of Pecaut & Mamajek (2013; 2022 version).
bp_rp:
  range: [0.377, 4.16]
  rms_k: 32
  log_teff: [3.602784, -0.19733, 0.052413, -0.011775, -0.00155, 0.002878, 8.0e-05, 0.001352]
g_rp:
  range: [0.23, 1.43]
  rms_k: 37
  log_teff: [3.639085, -0.201048, 0.017329, -0.001472, -0.00321, -0.001622, -0.000333, 0.000307]
b_v:
  range: [0.295, 2.01]
  rms_k: 32
  log_teff: [3.645616, -0.204803, 0.004709, 0.00311, 0.009259, 0.000931, -0.005196, -0.005502]
v_ks:
  range: [0.734, 7.1]
  rms_k: 14
  log_teff: [3.61309, -0.199987, 0.040204, -0.004196, -0.000944, -0.002281, 0.001256, 0.001715]
