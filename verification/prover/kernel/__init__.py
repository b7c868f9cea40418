"""The kernel checks proofs, which are data. It makes no choice: each step names its rule and all that it needs."""
