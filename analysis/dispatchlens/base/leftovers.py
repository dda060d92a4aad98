"""Child processes and temporary files that must go even if a signal ends this process.

Any thread may hold them, and a signal unwinds only the main one, so they are kept in one register.
"""

import os
import signal
from _thread import RLock, start_new_thread  # `threading` is slow to import.
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn, TypeVar

T = TypeVar("T")

_SIGNALLED = 128  # Plus the signal's number, as shells report it.
_lock = RLock()
_disposals: dict[object, Callable[[], object]] = {}


@contextmanager
def held(make: Callable[[], T], dispose: Callable[[T], object]) -> Iterator[T]:
    """What `make` gives is disposed of on leaving, or when the process is ended."""
    key = object()
    with _lock:
        thing = make()
        _disposals[key] = lambda: dispose(thing)
    try:
        yield thing
    finally:
        try:
            dispose(thing)
        finally:
            with _lock:
                del _disposals[key]


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal to end the process waits for this."""
    with _lock:
        yield


@contextmanager
def temporary_folder() -> Iterator[str]:
    from shutil import rmtree
    from tempfile import mkdtemp

    with held(lambda: mkdtemp(prefix="dispatchlens-"), lambda path: rmtree(path, ignore_errors=True)) as path:
        yield path


def end_process(status: int) -> NoReturn:
    """Newest first, so that a program is gone before its folder. The lock stays taken: nothing new starts."""
    _lock.acquire()
    for dispose in reversed(list(_disposals.values())):
        with suppress(Exception):
            dispose()
    os._exit(status)


def end_on_signals() -> None:
    def handle(number: int, frame: object) -> None:
        # The interrupted code may be between making a thing and registering it, so another thread waits.
        start_new_thread(end_process, (_SIGNALLED + number,))

    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, handle)
