"""The answers of a function that is far cheaper for many keys at once than for one at a time."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Memo(dict[Key, Value]):
    """Any key may be asked for. `learn` only saves time. Threads may share it."""

    def __init__(self, values_of: Callable[[list[Key]], Iterable[Value]], most: int) -> None:
        """Above `most` keys it forgets the older half, though not what it was last to learn."""
        super().__init__()
        self._values_of, self._most, self._limit = values_of, most, most

    def learn(self, keys: Iterable[Key]) -> None:
        wanted = dict.fromkeys(keys)
        self._limit = self._most
        self._make_room()
        if new := [key for key in wanted if key not in self]:
            self.update(zip(new, self._values_of(new), strict=True))
        self._limit = max(self._most, len(self) + len(wanted))

    def __missing__(self, key: Key) -> Value:
        self._make_room()
        (value,) = self._values_of([key])
        self[key] = value
        return value

    def _make_room(self) -> None:
        if len(self) > self._limit:
            for key in list(self)[: -self._most // 2]:
                self.pop(key, None)
