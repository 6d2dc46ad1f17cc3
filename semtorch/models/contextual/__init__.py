"""Usage vectors from transformers. Needs the `contextual` extra."""
