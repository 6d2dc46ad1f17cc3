# -m hydra/launcher=slurm hydra.launcher.partition=NAME
defaults:
  - submitit_slurm
  - resources

max_num_timeout: 20  # a job that runs out of time is queued again, and resumes from its checkpoint
