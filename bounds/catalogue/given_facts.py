"""The facts that a proof may take as given."""

from regretcheck.bounds.library import LIBRARY

facts = list(LIBRARY.values())
