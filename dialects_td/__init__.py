"""What the ops mean: declarations, types, shape rules, decompositions and Vjp rules."""
