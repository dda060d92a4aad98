"""Start-up code that makes a Python process behave as it would on another system."""

AS_ON_MACOS = """import resource
def refuse(*arguments):
    raise ValueError("current limit exceeds maximum limit")
resource.setrlimit = refuse
"""

# There, loading a native library hangs while another thread reads the handle that is standard input.
AS_ON_WINDOWS = """import os, stat, sys, threading
def audit(event, arguments):
    is_native = event == "import" and (arguments[1] or "").endswith((".so", ".pyd"))
    if is_native and threading.active_count() > 1 and stat.S_ISFIFO(os.fstat(0).st_mode):
        os._exit(99)
sys.addaudithook(audit)
"""

OUT_OF_MEMORY = """import sys
class Finder:
    def find_spec(self, name, *rest):
        if name.endswith(".passes.const_eval"):
            raise MemoryError
sys.meta_path.insert(0, Finder())
"""

SPAWNING = """import multiprocessing, os
multiprocessing.set_start_method("spawn", force=True)
os.sched_getaffinity = lambda process: {0, 1}
"""
