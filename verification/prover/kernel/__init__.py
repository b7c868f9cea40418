"""The kernel checks proofs, which are data. It makes no choice: a step names its rule and all that it needs."""
