"""The graph of operations that a claim is traced to. It knows nothing of claims, JAX or SymPy."""
