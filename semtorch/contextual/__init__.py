"""Usage vectors from transformers, and their scores. Needs the `contextual` extra."""
