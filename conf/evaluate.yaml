defaults:
  - _self_
  - task: null
