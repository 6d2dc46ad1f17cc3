# Only choices stand here. The settings and their defaults are in semtorch/settings.py.
defaults:
  - _self_
  - data: null
  - model: joint
  - trainer: null
  - experiment: null
