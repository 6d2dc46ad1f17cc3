# @package _global_
# The poster's first study. Counts from Google and Google Scholar can be typed into a table, and added as task.counts.
task:
  name: coherence
  terms: [plowing]
  universe: [crop, farmland, farming, harvest, irrigation, orchard, soil, tractor]
  services: [doaj, arxiv, openalex]
