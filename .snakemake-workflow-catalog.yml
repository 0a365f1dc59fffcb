usage:
  mandatory-flags:
    desc: >-
      The workflow plans its jobs with the starclock package. Run `pip install .` in a clone of the
      same release, in the environment that holds Snakemake.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: false
