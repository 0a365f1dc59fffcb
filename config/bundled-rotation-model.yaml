# Rebuilds the bundled `gyro`; see docs/rotation.md.
models:
  bundled-rotation:
    kind: rotation
    table: data/rotation/stars.csv
    credit: >-
      Periods from Radick+1987 and 1995, Irwin+2007, 2008 and 2009, Hartman+2009, 2010 and 2011,
      Meibom+2009, 2011 and 2015, Delorme+2011, Messina+2011 and 2022, Moraux+2013, Nardiello+2015,
      Barnes+2016, Bouvier+2016, Libralato+2016, Douglas+2016, 2019 and 2024, Rebull+2016, 2017 and
      2018, Agüeros+2018, Curtis+2019 and 2020, Santos+2019 and 2021, Gillen+2020,
      Soares-Furtado+2020, Fritzewski+2020, 2021 and 2023, Bouma+2021, Godoy-Rivera+2021,
      Rampalli+2021, Dungee+2022, Boyle & Bouma 2023, Gruner+2023, Long+2023, and Kundert & Cargile,
      many as compiled by Van-Lane+2025. Gaia matches and binary flags from Bouma+2023.
    folds: 8
    search:
      age_error: [0.05, 0.1]
      hidden: [[16, 16], [32, 32]]
