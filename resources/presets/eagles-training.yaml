# The training table of Weaver, Jeffries & Jackson 2024 (their Table 2). The names are those printed
# in the paper; the header of the supplementary file may differ.
columns:
  id: [Target]
  group: [Cluster]
  age_myr: [Age]
  p_member: [Probability]
  teff: [Teff]
  ra: [RA]
  dec: [DEC]
measurements:
  - {liew: LiEW, liew_err: eLiEW, deblended: true}
liew_unit: mA
