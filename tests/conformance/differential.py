"""Compare our plans with IREE's on generated programs, and shrink those on which they differ.

python -m tests.conformance.differential FIRST_SEED COUNT [--keep FOLDER] [IREE FLAGS]
"""

import argparse
from pathlib import Path

from tests.conformance.generator import program
from tests.conformance.judge import CompilerError, compiler_launches
from tests.conformance.shrinking import disagreement, report


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument(
        "--keep", type=Path, help="write each shrunk mismatch to this folder, not to the screen"
    )
    arguments, flags = parser.parse_known_args()
    judged = missed = 0
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
        text = program(seed)
        try:
            compiler_launches(text, *flags)
        except CompilerError as error:
            print(f"seed {seed}: IREE fails: {error}")
            continue
        judged += 1
        if disagreement(text, *flags):
            missed += 1
            if arguments.keep:
                (arguments.keep / f"{seed}.mlir").write_text(report(text, *flags))
            else:
                print(f"// seed {seed}\n{report(text, *flags)}\n")
    print(f"{judged - missed} of {judged} plans are identical")
    return bool(missed)


if __name__ == "__main__":
    raise SystemExit(main())
