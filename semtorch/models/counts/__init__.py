"""Sparse counts of words in their contexts, and the models made from them: PPMI and SVD."""
