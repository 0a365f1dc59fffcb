# Rebuilds the bundled `ann`, and measures what rotation would add; see docs/model-card.md.
models:
  bundled: &bundled
    table: data/lithium/stars.csv
    credit: >-
      Equivalent widths from Soderblom+1993, Jones+1999, Ford+2001, Randich+2001,
      Anthony-Twarog+2009 and 2018, Balachandran+2011, Pace+2012, Barrado+2016, Bouvier+2016 and
      2018, Riedel+2017 and the papers it compiles, Sacco+2017, Shkolnik+2017, Berger+2018,
      Randich+2018 and Bouma+2021. Membership from Jackson+2020 and Gaia DR2. Old clusters for
      validation from Gaia-ESO DR5. Method after Weaver, Jeffries & Jackson 2024.
    more_tables:
      # Widths derived from abundances. They only measure the systematic error of old groups.
      - table: data/lithium/ges_abundances.csv
        columns: {id: star_id, liew: liew_from_cog, liew_is_limit: probably_upper_limit}
        assumed_error: 12
        min_age_myr: 1000
        weight: 0
    published_points: data/eagles/published_ann_points.csv
    feh_range: [-0.3, 0.2] # of the clusters; the field stars only mark the old end

    folds: 8
    search:
      age_error: [0.05, 0.1]
      anchor_everywhere: [1, 2]
      max_group_stars: [60, 150]

  rotation:
    <<: *bundled
    inputs: [prot]
    search: {}
