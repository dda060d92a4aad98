import subprocess
import sys

import pytest


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in `tmp_path`. No call may end in a traceback."""

    def run(*words, **options):
        command = [sys.executable, "-m", "dispatchlens_server", *map(str, words)]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=120, **options
        )
        assert "Traceback" not in done.stderr
        return done

    return run
