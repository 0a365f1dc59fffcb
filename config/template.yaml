# Run with `starclock run --cores 4` in this folder. Paths are relative to it.
# Columns called teff, liew, a_li, prot, feh, logg, kmag, parallax and so on need no mapping.

catalogues:
  my_survey: # ages go to results/my_survey/ages/
    path: data/survey.fits # a file, a folder of Parquet, a glob such as data/*.fits, or a list
    clocks: all            # or some of [lithium, rotation, isochrone, mass]
    # preset: ges          # a known survey's columns, null markers and quirks
    # columns:             # field: your column; overrides the preset
    #   id: SOURCE_ID
    #   teff: TEFF         # K
    #   liew: EW_LI        # Li 6708 equivalent width, deblended
    #   liew_err: E_EW_LI
    #   liew_is_limit: LIM_EW_LI
    #   prot: PERIOD       # days
    #   logg: LOGG         # so that giants and subgiants are not taken for dwarfs
    # liew_unit: mA        # mA, A or pm
    # model: ann           # ann, analytic, a path, or a name under `models`
    # prior: age           # age, log-age, population (the catalogue's own), or a table
    # group_by: CLUSTER    # also date the groups that this column names

# models:                  # train your own network
#   mine:
#     table: data/calibration.csv   # the fields above, and age_myr

# shard_rows: 2000000      # most rows in one job

# slurm_account: NAME      # for `starclock run --slurm`
# slurm_partition: NAME
# slurm_gpu_partition: NAME
