"""Finding IREE's optional tools, and running a program so that it never outlives its use."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any, NamedTuple

COMPILER = "iree-compile"
RUNNER = "iree-run-module"

_FOLDERS = {COMPILER: ("compiler", "_mlir_libs"), RUNNER: ("_runtime_libs",)}  # Inside the `iree` package.
_PACKAGES = {COMPILER: "iree-base-compiler", RUNNER: "iree-base-runtime"}
POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0


class ToolError(Exception):
    """A tool is missing, could not start or ran out of time. The message is one line for the user."""


class Outcome(NamedTuple):
    status: int
    output: bytes
    errors: str

    @property
    def complaint(self) -> str:
        """The line that best says why the tool failed."""
        lines = self.errors.strip().splitlines() or [f"it ended with status {self.status}"]
        return next((line for line in lines if "error" in line), lines[0])[:500]


def find_tool(name: str = COMPILER, compiler_path: str = "") -> str:
    """The tool from the configured compiler's folder, else from the installed package, else on PATH."""
    if compiler_path:
        compiler = shutil.which(os.path.expanduser(compiler_path))
        if compiler is None:
            raise ToolError(f"the compiler path `{compiler_path}` is not a program")
        if found := compiler if name == COMPILER else shutil.which(name, path=os.path.dirname(compiler)):
            return found
    package = find_spec("iree")
    roots = (package.submodule_search_locations if package else None) or []
    folders = os.pathsep.join([os.path.join(root, *_FOLDERS[name]) for root in roots])
    found = shutil.which(name, path=folders) or shutil.which(name)
    if found is None:
        raise ToolError(f"this needs {name}: install it with `pip install {_PACKAGES[name]}==3.14.0`")
    return found


def _signal_group(process: subprocess.Popen[bytes], forcibly: bool) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL if forcibly else signal.SIGTERM)


@contextmanager
def supervised(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program with pipes. On leaving, end it and all that it started, giving it time to clean up."""
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    try:
        process = subprocess.Popen(command, start_new_session=True, **(pipes | options))
    except OSError as error:
        raise ToolError(f"cannot start {command[0]}: {error.strerror}") from None
    with suppress(BrokenPipeError), process:
        try:
            yield process
        finally:
            _signal_group(process, forcibly=False)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            _signal_group(process, forcibly=True)


def run_tool(
    command: Sequence[str],
    input: bytes = b"",
    time_limit: float = 300.0,
    checkpoint: Callable[[], None] = lambda: None,
    folder: str | None = None,
) -> Outcome:
    """Run a program to its end. `checkpoint` is called often, and may raise to cancel it."""
    deadline = time.monotonic() + time_limit
    with tempfile.TemporaryFile() as given:
        given.write(input)
        given.seek(0)
        with supervised(command, stdin=given, cwd=folder) as process:
            while time.monotonic() < deadline:
                checkpoint()
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=POLL_SECONDS)
                    return Outcome(process.returncode, output, errors.decode(errors="replace"))
    raise ToolError(f"{os.path.basename(command[0])} did not finish in {time_limit:g} s")
