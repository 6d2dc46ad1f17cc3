"""Trained vectors, apart from any trainer: queries, alignment, saving and export."""
