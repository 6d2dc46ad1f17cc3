# The cluster's jobs on this machine, all at once: a rehearsal.
defaults:
  - submitit_local
  - resources
