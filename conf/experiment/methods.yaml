# @package _global_
# Every method on every gold set. Takes task.path, a list of DWUG or SemEval folders.
task:
  name: methods
  models: [joint, sgns, ppmi, svd, contextual]
