"""Exact arithmetic on real numbers, which the kernel computes with: normal forms, enclosures and queries to z3."""
