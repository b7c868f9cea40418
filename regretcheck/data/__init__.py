"""Reading users' sequences, and writing ours."""
