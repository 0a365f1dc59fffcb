scheduler: greedy # the default one needs minutes for thousands of shards
rerun-incomplete: true
cores: all
nolock: true # the workflow takes a lock of its own, which a kill cannot leave behind
