# Rebuilds the bundled `ann`; see docs/models.md.
models:
  bundled:
    table: data/lithium/stars.csv
    credit: >-
      Equivalent widths from Soderblom+1993, Jones+1999, Ford+2001, Randich+2001,
      Anthony-Twarog+2009 and 2018, Balachandran+2011, Pace+2012, Barrado+2016, Bouvier+2016 and
      2018, Riedel+2017 and the papers it compiles, Sacco+2017, Shkolnik+2017, Berger+2018,
      Randich+2018 and Bouma+2021. Membership from Jackson+2020 and Gaia DR2.
      Network design from Weaver, Jeffries & Jackson 2024.
