"""Builds the native parts; everything else is declared in pyproject.toml.

The code that runs on every edit is compiled with mypyc. An editable install, or one with
DISPATCHLENS_INTERPRETED=1, leaves it as Python: the same code, quick to install but slower to run.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

IS_INTERPRETED = os.environ.get("DISPATCHLENS_INTERPRETED") == "1"
COMPILER_REQUIREMENTS = ["mypy==2.5.0", "tree-sitter>=0.27,<0.28"]

COMPILED_PACKAGES = [
    "ir",
    "syntax",
    "dialects",
    "queries",
    "plan",
    "provenance",
    "rewrite",
    "passes",
    "catalog",
    "planner",
]
# The rest of the verifier runs once for each distinct statement.
COMPILED_MODULES = [
    "base/cancellation.py", "base/lines.py", "verifier/walk.py", "verifier/symbols.py",
    "reader/reader.py", "reader/source.py", "reader/statement_cache.py", "reader/opaque.py",
    "reader/scope.py", "reader/draft.py", "reader/patching.py", "reader/braces/pairs.py",
    "reader/braces/lines.py", "reader/braces/ends.py", "reader/groups.py", "reader/suggestions.py",
    "base/spelling.py", "reader/names.py", "ide/plans/hints.py",
]  # fmt: skip

GRAMMAR = Extension(
    "dispatchlens_grammar._binding",
    sources=[
        "grammar/bindings/python/dispatchlens_grammar/binding.c",
        "grammar/src/parser.c",
        "grammar/src/scanner.c",
    ],
    include_dirs=["grammar/src"],
)


class ParallelBuild(build_ext):
    """Compiles the C files of one extension side by side. mypyc puts nearly all of them in one."""

    def build_extensions(self):
        compile_serially = self.compiler.compile

        def compile_in_parallel(sources, **options):
            if self.compiler.compiler_type == "unix":  # Calls inside the library then need no look-up.
                options["extra_postargs"] = [*(options.get("extra_postargs") or []), "-fvisibility=hidden"]
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                objects = pool.map(lambda source: compile_serially([source], **options), sources)
                return [path for paths in objects for path in paths]

        self.compiler.compile = compile_in_parallel
        super().build_extensions()


def compiled_modules():
    is_building_wheel = any(command in sys.argv for command in ("bdist_wheel", "build_ext"))
    if not is_building_wheel or IS_INTERPRETED:
        return []
    from mypyc.build import mypycify

    root = Path("analysis/dispatchlens")
    paths = sorted(str(path) for package in COMPILED_PACKAGES for path in (root / package).rglob("[!_]*.py"))
    paths += [str(root / module) for module in COMPILED_MODULES]
    # Run-time dependencies that only other modules import are not in the build environment.
    settings = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
    # Whether mypy infers a constant's type before its use in an import cycle depends on where it starts.
    settings.append("--disable-error-code=has-type")
    os.environ["MYPYPATH"] = os.pathsep.join(["analysis", "grammar/bindings/python"])
    return mypycify(
        settings + paths, opt_level="1", debug_level="0", multi_file=True, group_name="dispatchlens"
    )


setup(
    ext_modules=[GRAMMAR, *compiled_modules()],
    cmdclass={"build_ext": ParallelBuild},
    setup_requires=[] if IS_INTERPRETED else COMPILER_REQUIREMENTS,
)
