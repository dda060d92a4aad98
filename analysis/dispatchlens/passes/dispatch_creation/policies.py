"""The passes that ask a policy, under the policy that the options choose."""

from dispatchlens.options import Options
from dispatchlens.passes.dispatch_creation.clone_producers import clone_producers
from dispatchlens.passes.dispatch_creation.fold_unit_dims import fold_unit_dims, fold_unit_dims_of_globals
from dispatchlens.passes.dispatch_creation.form_regions import form_dispatch_regions
from dispatchlens.passes.dispatch_creation.iree_policy import IreePolicy
from dispatchlens.passes.dispatch_creation.policy import DispatchPolicy
from dispatchlens.passes.dispatch_creation.tensor_to_flow import convert_tensor_to_flow
from dispatchlens.passes.program import Program
from dispatchlens.passes.support.builder import Builder


def _policy(options: Options) -> DispatchPolicy:
    return IreePolicy(options)


def form_regions(builder: Builder, options: Options) -> None:
    form_dispatch_regions(builder, _policy(options))


def clone_into_regions(builder: Builder, options: Options) -> None:
    clone_producers(builder, _policy(options))


def convert_to_flow(builder: Builder) -> None:
    convert_tensor_to_flow(builder, _policy(Options()))


def fold_all_unit_dims(program: Program) -> None:
    fold_unit_dims_of_globals(program)
    for builder in program.builders():
        fold_unit_dims(builder)
