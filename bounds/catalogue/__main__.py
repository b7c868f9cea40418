"""`python -m regretcheck.bounds.catalogue` writes index.json again."""

from . import INDEX, index_text

if __name__ == "__main__":
    INDEX.write_text(index_text(), encoding="utf-8")
