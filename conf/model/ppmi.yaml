name: ppmi
