"""Python 3.15's `lazy import` in a user's files. A claim that it names would be passed over, so it is made at once."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from regretcheck.bounds.errors import in_a_library


@contextmanager
def eager_imports(may_hold_claims: Callable[[], bool] = lambda: True) -> Iterator[None]:
    """Libraries keep their lazy imports."""
    if sys.version_info < (3, 15):
        yield
        return
    before = sys.get_lazy_imports_filter()

    def stays_lazy(importer: str | None, imported: str, names: tuple[str, ...] | None) -> bool:
        module = sys.modules.get(importer or "")
        if not (module and in_a_library(module)) and may_hold_claims():
            return False
        return before is None or before(importer, imported, names)

    sys.set_lazy_imports_filter(stays_lazy)
    try:
        yield
    finally:
        sys.set_lazy_imports_filter(before)
