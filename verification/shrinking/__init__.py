"""Making a counterexample small and plain."""
