"""From a claim to one program of scalar operations, which every later stage executes."""
