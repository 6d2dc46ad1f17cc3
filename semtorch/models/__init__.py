"""The ways to get word vectors. `interface` says what a model is, and `registry` lists them."""
