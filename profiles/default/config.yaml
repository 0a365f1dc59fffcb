scheduler: greedy # the default one needs minutes for thousands of shards
rerun-incomplete: true
cores: all
