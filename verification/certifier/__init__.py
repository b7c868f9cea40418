"""The only source of verdicts: the traced program, run on exact inputs in enclosures."""
