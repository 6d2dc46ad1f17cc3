name: concordance
