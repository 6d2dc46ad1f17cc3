# @package _global_
# Table 1 of Xu, Cao and Li: words shifted past .1 to .5, beside the same counts on shuffled dates. Takes data.path.
task:
  name: shifted
  models: [ppmi, svd, sgns]
