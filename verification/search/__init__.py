"""Finding bad inputs in float64. Nothing here is evidence."""
