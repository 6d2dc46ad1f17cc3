"""Questions about single words of a run: their paths, neighbours, collocates and sentences."""
