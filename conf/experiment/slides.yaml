# @package _global_
# The tables of Schwab, Lafourcade and Prince's slides. Takes checkpoint, a base of WordNet and Roget.
task:
  name: slides
