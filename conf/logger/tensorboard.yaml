# tensorboard --logdir runs/tensorboard
tensorboard:
  _target_: pytorch_lightning.loggers.TensorBoardLogger
  save_dir: runs
  name: tensorboard
  default_hp_metric: false
