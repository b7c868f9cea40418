"""Finding the claims that a user names or types."""
