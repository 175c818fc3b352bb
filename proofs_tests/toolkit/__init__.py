"""What the claims share: inputs, hypotheses, exact laws and chains, and the real routes and agents."""
