"""Values that plugins share without knowing of each other."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """Holds values that are computed once."""

    def __init__(self) -> None:
        self._cache: dict[Hashable, Any] = {}

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a value once for this object. Plugins may keep their own values here."""
        if key not in self._cache:
            self._cache[key] = compute()
        value: T = self._cache[key]
        return value
