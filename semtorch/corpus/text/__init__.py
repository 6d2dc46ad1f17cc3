"""From a text to its words: cleaning, tokenizing and Chinese."""
