"""What the data in hand prove about a policy. docs/certify.md has the mathematics.

Soundness rests on `intervals`, `balls`, `box`, `affine` and `comparison`, which round outwards. The other modules
only propose: a fault in them can make a bound worse, and cannot make it false.
"""
