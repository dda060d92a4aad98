"""Regular expressions that are compiled when they are first used, as most runs never use them."""

import re
from typing import Any, AnyStr, cast


class _Deferred:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        found = self.__dict__[name] = getattr(re.compile(self.pattern, self._flags), name)
        return found


def rare_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """It has a pattern's methods, but `re`'s own functions do not take it."""
    return cast("re.Pattern[AnyStr]", _Deferred(source, flags))
