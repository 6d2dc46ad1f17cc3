# @package _global_
# The first study on the bundled corpus, with three eras as sources, and words that presidents use.
data:
  periods: [1790, 1900, 1946, 2027]

task:
  name: coherence
  terms: [agriculture]
  universe: [crops, farm, farmers, irrigation, soil, land, food, prices, commerce, industry, manufactures, labor]
  unit: sentence
