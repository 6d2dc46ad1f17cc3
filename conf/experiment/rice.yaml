# @package _global_
# The poster's second study, on DOAJ, with Euclidean distances in GloVe.
task:
  name: transfer
  terms: [rice]
  universe: [water source, reservoir, irrigation, crop, orchard]
  targets: [wetland, farming, water resources, watering]
  services: [doaj]
