# @package _global_
# The six sentences of the note on feature vectors. Add model.contexts=disjuncts or frames to parse them.
defaults:
  - override /model: features

data:
  path:
    - the dog chased the cat
    - the cat chased the mouse
    - the dog chased the squirrel
    - the dog killed the chicken
    - the cat killed the mouse
    - the cat chased the cockroach
  min_count: 1

model:
  weighting: count

task:
  name: features
  word: dog
  other: cat
