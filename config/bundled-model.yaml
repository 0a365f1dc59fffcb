# Rebuilds the bundled `ann`; see docs/model-card.md.
models:
  bundled:
    table: data/lithium/stars.csv
    keep: [not source has Berger2018] # those come below, with their ages
    nominal_age_myr: 5000
    credit: >-
      Equivalent widths from Soderblom+1993, Jones+1999, Ford+2001, Randich+2001,
      Anthony-Twarog+2009 and 2018, Balachandran+2011, Pace+2012, Barrado+2016, Bouvier+2016 and
      2018, Riedel+2017 and the papers it compiles, Sacco+2017, Shkolnik+2017, Berger+2018,
      Randich+2018 and Bouma+2021 and 2024. Ages from Berger+2020, Hall+2021, Petigura+2022 and
      Bouma+2024. Membership from Jackson+2020 and Gaia DR2. For validation, Boesgaard+1988,
      Jones+2015, Llorente de Andres+2021 and Gaia-ESO DR5. Method after Weaver, Jeffries & Jackson
      2024.
    more_tables:
      - table: data/lithium/stars.csv
        keep: [source has Berger2018]
        join:
          - path: data/lithium/field_ages.csv
            columns: {age_myr: age_myr, age_origin: age_origin, caution: caution}
      - table: data/lithium/more_stars.csv
        keep: [source has Bouma2024]
        nominal_age_myr: 5000
      # The rest only validate, since training on them dates held-out groups worse.
      - table: data/lithium/more_stars.csv
        keep: [not source has Bouma2024 JINAbase*] # halo dwarfs were born with less lithium
        weight: 0
      - table: data/lithium/ges_abundances.csv
        columns: {id: star_id, a_li_is_limit: probably_upper_limit}
        min_age_myr: 1000
        weight: 0
    published_points: data/eagles/published_ann_points.csv
    feh_range: [-0.5, 0.4] # of the field stars; the young clusters span -0.3 to 0.2
    max_group_stars: 60
    anchor_everywhere: 2
    folds: 8
