defaults:
  - slurm

gpus_per_node: ${oc.select:trainer.devices,1}
