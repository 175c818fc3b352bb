"""What the data in hand prove: the claims behind `pacmdp certify`."""
