"""How a claim is decided: trace it, search it, shrink what is found, and certify it."""
