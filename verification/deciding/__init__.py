"""From candidates and proofs to a verdict."""
