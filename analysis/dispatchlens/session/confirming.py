"""When the compiler is asked to confirm a plan."""

import re
from typing import Final

from dispatchlens.base.patterns import rare_pattern
from dispatchlens.base.release import MODELLED_BUILD
from dispatchlens.compiler.installed import COMPILER, is_untrusted, locate, packaged_version
from dispatchlens.document.splitting import SECTION_MARKER
from dispatchlens.flags.compiler import Compiler
from dispatchlens.flags.shaping import PHASES
from dispatchlens.flags.sources import Choice
from dispatchlens.ir.kind import FUNCTION
from dispatchlens.ir.symbols import children, symbol_name
from dispatchlens.plan.plan import Plan
from dispatchlens.planner.certainty import has_doubtful_merges, is_surely_predicted
from dispatchlens.reader.parsed import Parsed

_EXECUTABLES: Final = ("flow.executable", "stream.executable", "hal.executable")
_PAST_FLOW: Final = rare_pattern(r"stream\.(?:cmd|async)\.|hal\.command_buffer\.|vm\.")


def has_compiler(compiler: Compiler) -> bool:
    """A path that the user gave counts even if it is wrong, so that they are told."""
    return not is_untrusted() and bool(compiler.path or locate(COMPILER))


def is_formed(parsed: Parsed, choice: Choice) -> bool:
    """Whether the compiler has named these launches already. Compiling them again would rename them."""
    if PHASES.index(choice.options.compile_from) >= PHASES.index("flow"):
        return True
    names = {kind.name for kind in parsed.groups.kinds}
    if any(_PAST_FLOW.match(name) for name in names):
        return True
    if names.isdisjoint(_EXECUTABLES):
        return False
    executables = [symbol_name(op) for op in parsed.ops if op.kind.name in _EXECUTABLES]
    has_host_code = any(op.kind.has(FUNCTION) for op in children(parsed.reading.module))
    return not has_host_code or any(re.search(r"_dispatch_\d+$", name) for name in executables)


def is_confirmable(parsed: Parsed, choice: Choice) -> bool:
    """A dump's section is from the middle of a compilation, and the anchor policy is ours alone."""
    is_whole = not parsed.refusal and not parsed.data.startswith(SECTION_MARKER)
    return is_whole and choice.options.policy == "iree" and not is_formed(parsed, choice)


def is_sure(prediction: Plan, program: Parsed, choice: Choice) -> bool:
    """Whether the prediction can stand for the compiler's answer. `program` is what was planned."""
    if prediction.approximate or choice.withheld or not is_surely_predicted(program.ops, choice.passed):
        return False
    if has_doubtful_merges(prediction.dispatches):
        return False
    installed = locate(COMPILER, choice.compiler.path)
    return packaged_version(installed) == MODELLED_BUILD if installed else not choice.compiler.path
