"""The ops of IREE's hal dialect that wrap an exported model."""

from typing import Final

from dispatchlens.ir.kind import PURE, define
from dispatchlens.syntax.directives import DIRECTIVES, Directive, Printing, Reading
from dispatchlens.syntax.format import Format


class _ExternalType(Directive):
    """`external_type(attribute,group)`: `type`, or `external as type` where the two differ."""

    def attribute_names(self) -> list[str]:
        return [self.name]

    def parse(self, state: Reading) -> None:
        parser = state.parser
        external = parser.attrs[self.name] = parser.type()
        state.types[self.arguments[1]] = [parser.type() if parser.accept_word("as") else external]

    def print(self, state: Printing) -> None:
        external, type = state.op.attrs.get(self.name), state.values[self.arguments[1]][0].type
        state.printer.write(type.text if external in (type, None) else f"{external} as {type.text}")


DIRECTIVES["external_type"] = _ExternalType

_ON: Final = "[[ on ( attr(affinity) ) ]]"
_WAIT: Final = "[[ wait ( $wait_fence ) => ]]"

TENSOR_IMPORT: Final = define(
    "hal.tensor.import",
    "Makes a tensor of a buffer that the caller passed.",
    Format(
        "source target_dims*:index wait_fence?:!hal.fence byte_offset?:index",
        "target",
        f"{_ON} {_WAIT} flag(consume) $source [[ offset ( $byte_offset ) ]] [[ string(name) ]] : type(source)"
        " -> external_type(target_encoding,target) sizes(target_dims) attrs()",
    ),
    PURE,
)
TENSOR_EXPORT: Final = define(
    "hal.tensor.export",
    "Hands a tensor to the caller as a buffer.",
    Format(
        "source source_dims*:index",
        "target",
        f"{_ON} $source [[ string(name) ]] : external_type(source_encoding,source) sizes(source_dims)"
        " -> type(target) attrs()",
    ),
    PURE,
)
TENSOR_ALIAS: Final = define(
    "hal.tensor.alias",
    "Asks that a tensor be stored in the given buffer.",
    Format(
        "source source_dims*:index storage wait_fence?:!hal.fence",
        "result:=source",
        f"{_ON} {_WAIT} $source : type(source) sizes(source_dims) to $storage : type(storage) attrs()",
    ),
)
TENSOR_TRANSIENTS: Final = define(
    "hal.tensor.transients",
    "Gives the buffer that a tensor's intermediate values may use.",
    Format(
        "source source_dims*:index storage",
        "result:=source",
        f"{_ON} $source : type(source) sizes(source_dims) from $storage : type(storage) attrs()",
    ),
)
TENSOR_BARRIER: Final = define(
    "hal.tensor.barrier",
    "Signals a fence once the tensors are ready.",
    Format(
        "sources* signal_fence",
        "results*:=sources",
        "join ( $sources : type(sources) ) => $signal_fence : type(signal_fence) attributes()",
    ),
)
BUFFER_VIEW_DIM: Final = define(
    "hal.buffer_view.dim",
    "The size of one dimension of a buffer view.",
    Format("view", "result", "< $view : type(view) > [ int(index) ] : type(result) attributes()"),
    PURE,
)
DEVICES_GET: Final = define(
    "hal.devices.get",
    "One of the available devices.",
    Format("index:index", "result", "$index attrs() : type(result)"),
    PURE,
)
FENCE_CREATE: Final = define(
    "hal.fence.create",
    "A new fence.",
    Format(
        "device",
        "result",
        "device ( $device : type(device) ) flags ( attr(flags) ) : type(result) attributes()",
    ),
)
FENCE_AWAIT: Final = define(
    "hal.fence.await",
    "Waits for fences.",
    Format(
        "timeout:i32 fences*:!hal.fence",
        "status",
        "until ( [ $fences ] ) timeout_millis ( $timeout ) flags ( attr(flags) ) : type(status) attributes()",
    ),
)
