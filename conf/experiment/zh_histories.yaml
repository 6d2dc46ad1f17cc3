# @package _global_
# Classical Chinese, by character: the dynastic histories, by when they were compiled. Takes data.path.
data:
  path: ???
  language: lzh
  periods: [-100, 600, 1100, 1800]

change:
  unit: book  # the chapters of one book are not independent
