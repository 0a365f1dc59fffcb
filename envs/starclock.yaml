# From the top of a clone: conda env create --file envs/starclock.yaml
name: starclock
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.15
  - pip
  - pip:
      - --constraint=../constraints.txt
      - --editable=..
