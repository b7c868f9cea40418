"""The graph executed in floats, with its derivatives. Nothing here is trusted."""
