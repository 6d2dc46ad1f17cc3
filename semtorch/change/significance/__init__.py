"""Whether a word's usage changed, and when: the permutation test and its design."""
