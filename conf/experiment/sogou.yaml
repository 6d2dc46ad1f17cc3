# @package _global_
# Xu, Cao and Li's pipeline: Sogou news dated by URL, cleaned and segmented; a model for each period, then Procrustes.
# Takes data.path.
defaults:
  - override /data: sogou
  - override /model: sgns

data:
  path: ???
