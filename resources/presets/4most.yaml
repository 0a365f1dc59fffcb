# A template for 4MOST, whose L2 column names are not public. Copy this file, fill in your own
# names and give its path as `preset`. As it stands it reads columns that have starclock's names.
# If the equivalent widths are in a table of their own, add a `join` to the config.

columns: {}
# columns:
#   id: [YOUR_ID]
#   teff: [YOUR_TEFF]        # K
#   logg: [YOUR_LOGG]        # so that giants get no lithium age
#   feh: [YOUR_FEH]
#   logg_err: [YOUR_LOGG_ERROR]   # these four serve the isochrone clock
#   feh_err: [YOUR_FEH_ERROR]
#   kmag: [YOUR_KS]
#   parallax: [YOUR_PARALLAX]
#   ra: [YOUR_RA]
#   dec: [YOUR_DEC]

# measurements:
#   - {liew: YOUR_EW, liew_err: YOUR_EW_ERROR, liew_is_limit: YOUR_LIMIT_FLAG, deblended: true}
# liew_unit: mA              # mA, A or pm
# quality: [YOUR_FLAG == 0]
# null_values: [-9999]
