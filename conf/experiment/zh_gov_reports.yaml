# @package _global_
# Modern Chinese: the State Council's work reports of 1954 to 1999, against those since. Takes data.path.
data:
  path: ???
  language: zh
  periods: [1954, 2000, 2030]
