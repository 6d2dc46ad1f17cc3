"""Files become a memory-mapped store, and a store becomes a Corpus with periods and a vocabulary."""
