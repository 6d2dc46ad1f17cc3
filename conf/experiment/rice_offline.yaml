# @package _global_
# The second study on the bundled corpus, with vectors trained on it, and words that presidents use.
task:
  name: transfer
  terms: [water]
  universe: [water supply, reservoirs, irrigation, crops, forests, soil, rivers, cotton]
  targets: [arid, farming, natural resources, streams]
  unit: sentence
  vectors: corpus
