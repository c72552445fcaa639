"""Reading signs without a network: templates of single signs, and hidden Markov models of words."""
