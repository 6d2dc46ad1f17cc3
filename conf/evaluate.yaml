defaults:
  - _self_
  - task: null
  - data: null
  - model: null
  - trainer: null
  - experiment: null
