# After each epoch, score a file of rated word pairs or of analogies.
word_pairs:
  _target_: semtorch.lightning.WordPairs
  path: ???
