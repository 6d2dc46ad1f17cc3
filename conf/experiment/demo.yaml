# @package _global_
# The State of the Union addresses before 1900, against those since the Second World War.
defaults:
  - override /data: sotu

data:
  periods: [[1790, 1900], [1946, 2027]]
