# Weights & Biases. Unless it is offline, it sends the figures and the command line to that service.
wandb:
  _target_: pytorch_lightning.loggers.WandbLogger
  save_dir: runs
  project: semtorch
  offline: false
