"""The symbols that the formulas share. Rewards lie in [0, 1], so epsilon and beta are in those units."""

from sympy import Symbol

gamma = Symbol("gamma", nonnegative=True)
epsilon = Symbol("epsilon", positive=True)
delta = Symbol("delta", positive=True)
W = Symbol("W", positive=True)
H = Symbol("H", positive=True)
mistakes = Symbol("mistakes", nonnegative=True)

# Strehl's algorithms. A symbol with the subscript i belongs to one factor.
n = Symbol("n", positive=True)
N = Symbol("N", positive=True)
Psi = Symbol("Psi", positive=True)
d_i = Symbol("d_i", positive=True)
N_i = Symbol("N_i", positive=True)
m_i = Symbol("m_i", positive=True)
r_i = Symbol("r_i", nonnegative=True)
beta_i = Symbol("beta_i", nonnegative=True)
b_max = Symbol("b_max", nonnegative=True)
C = Symbol("C", positive=True)

# PEL and D-PEL. S is |Theta|, or the sum of the |Theta^i|; k is the number of wrong values among them.
# On the `support` route of f-Rmax, k is the most uncertain draws in one step.
S = Symbol("S", positive=True)
k = Symbol("k", nonnegative=True)
b_min = Symbol("b_min", positive=True)
