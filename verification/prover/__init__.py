"""Proving a traced claim on a whole domain. `hints` and `hunt` only guess; the other modules are trusted."""
