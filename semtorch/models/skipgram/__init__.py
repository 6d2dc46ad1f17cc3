"""Skip-gram with negative sampling: sampling, Lightning modules, checkpoints and the kernels."""
