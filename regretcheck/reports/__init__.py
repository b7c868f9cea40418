"""Results as text, HTML, LaTeX and JUnit."""
