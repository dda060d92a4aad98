"""How much we take on. Inline weights do not count towards any of these."""

from typing import Final

MEGABYTE: Final = 1 << 20
LONGEST_FILE: Final = 512 * MEGABYTE
LONGEST_PART: Final = 64 * MEGABYTE


def too_long(what: str, limit: int) -> str:
    return f"{what} holds more than {limit // MEGABYTE} MB of IR, inline weights aside, which is the limit"
