"""Builds the native parts; everything else is declared in pyproject.toml."""

from setuptools import Extension, setup

GRAMMAR = Extension(
    "dispatchlens_grammar._binding",
    sources=[
        "grammar/bindings/python/dispatchlens_grammar/binding.c",
        "grammar/src/parser.c",
        "grammar/src/scanner.c",
    ],
    include_dirs=["grammar/src"],
)

setup(ext_modules=[GRAMMAR])
