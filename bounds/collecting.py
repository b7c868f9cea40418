"""Finding the claims that a module defines."""

from typing import Any

from .claim import Claim


def named_claims(namespace: dict[str, Any]) -> dict[str, Claim]:
    """A module's public claims, also those in lists and dicts, each once."""
    found: dict[int, tuple[str, Claim]] = {}
    public = {name: value for name, value in namespace.items() if not name.startswith("_")}
    for name, value in sorted(public.items(), key=lambda item: not isinstance(item[1], Claim)):
        items = (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list | tuple) else ()
        )
        for label, item in [
            (name, value),
            *((f"{name}[{key}]", item) for key, item in items if isinstance(item, Claim)),
        ]:
            if isinstance(item, Claim):
                found.setdefault(id(item), (label, item))
    return dict(found.values())
