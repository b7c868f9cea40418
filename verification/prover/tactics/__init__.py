"""Tactics look for proofs of statements on numbers. They are not trusted: the kernel checks what they find."""
