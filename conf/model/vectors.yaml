name: vectors
