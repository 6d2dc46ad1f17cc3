# The settings and their defaults are dataclasses. `python train.py --cfg job` shows them.
defaults:
  - train_settings
  - _self_
  - data: null
  - model: joint
  - trainer: null
  - logger: null
  - callbacks: null
  - experiment: null
