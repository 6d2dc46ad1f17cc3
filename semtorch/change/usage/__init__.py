"""The vector of one use of a word, which the test, the score and the trajectories share."""
