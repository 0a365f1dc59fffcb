# Published facts about clusters, used by validation. Letter case, spaces and punctuation in a name
# do not matter.

# Other names of a group, or of a part of it. They are held out together.
aliases:
  Chamaeleon I: Cha I
  gamma2 Vel: Gamma Vel
  Gamma Vel A: Gamma Vel
  Gamma Vel B: Gamma Vel
  Gamma Velorum: Gamma Vel
  NGC 2451: NGC 2451A
  Collinder 69: lam Ori
  Collinder 197: Col 197
  ASCC 50: Assc 50
  Haffner 10: Haf 10
  Melotte 22: Pleiades
  Melotte 25: Hyades
  Melotte 20: alpha Per
  Melotte 111: Coma Ber
  NGC 2168: M35
  NGC 2682: M67
  NGC 2632: Praesepe
  beta Pictoris: beta Pic
  TW Hydrae: TW Hya
  AB Doradus: AB Dor

# Groups whose published age comes from one of our clocks, which they therefore cannot test.
dated_by:
  rotation: [Psc-Eri, Group X]

# Gaia-ESO clusters known to be among the 52 that the analytic model was fitted to (Jeffries et al.
# 2023). The list is complete only for the groups of the bundled model's main table.
analytic_fit: [25 Ori, Assc 50, Blanco 1, Cha I, Col 197, lam Ori, Gamma Vel, Haf 10, IC 2391,
  IC 2602, IC 4665, M67, NGC 2232, NGC 2244, NGC 2264, NGC 2451A, NGC 2451B, NGC 2516, NGC 2547,
  NGC 6405, NGC 6530, NGC 6633, NGC 6709, rho Oph]

# Median ages (Myr) from the network of Weaver, Jeffries & Jackson 2024, Table 1.
paper_median_myr:
  eta Cha: 3.31
  TW Hya: 3.51
  32 Ori: 28.5
  beta Pic: 25.7
  Tuc-Hor: 38.0
  IC 2391: 53.7
  IC 2602: 38.0
  Pleiades: 96.6
  AB Dor: 80.4
  Psc-Eri: 123
  M35: 120
  Hyades: 609
  Praesepe: 776
