"""Rows of floats as values in Numba code, so that they stay in vector registers.

The code is generic LLVM, which lowers it to AVX-512, AVX2 or NEON. Numba's cache does not see this file: after an
edit, delete `__pycache__/cpu.*`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from semtorch.models.skipgram.kernels.contract import ROW_ALIGNMENT

_LINE = ir.VectorType(ir.FloatType(), ROW_ALIGNMENT)
_FAST = ("fast",)
_INT = ir.IntType(32)


class Row(types.Type):
    def __init__(self, lines: int) -> None:
        self.lines = lines
        super().__init__(name=f"Row({lines})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.ArrayType(_LINE, row.lines))


def _addresses(context: Any, builder: Any, signature: Any, args: Any, lines: int) -> list[Any]:
    """The lines from the flat offset `args[1]` on in the array `args[0]`."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    offset = context.cast(builder, args[1], signature.args[1], types.intp)
    first = builder.bitcast(builder.gep(data, [offset]), _LINE.as_pointer())
    return [builder.gep(first, [_INT(line)]) for line in range(lines)]


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, lines: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args, lines.literal_value)
        return cgutils.pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return Row(lines.literal_value)(array, offset, lines), emit


@intrinsic(prefer_literal=True)
def zeros(_: Any, lines: Any) -> Any:
    row = Row(lines.literal_value)
    return row(lines), lambda context, *_: context.get_constant_null(row)


@intrinsic
def store(_: Any, array: Any, offset: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, signature, args, row.lines)
        for address, line in zip(addresses, cgutils.unpack_tuple(builder, args[2]), strict=True):
            builder.store(line, address, align=4)

    return types.void(array, offset, row), emit


@intrinsic(prefer_literal=True)
def prefetch(_: Any, array: Any, offset: Any, lines: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for address in _addresses(context, builder, signature, args, lines.literal_value):
            builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), _INT(1), _INT(3), _INT(1)])

    return types.void(array, offset, lines), emit


@intrinsic
def add_scaled(_: Any, total: Any, scale: Any, row: Any) -> Any:
    """total + scale * row"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        single = builder.insert_element(_LINE(ir.Undefined), args[1], _INT(0))
        scales = builder.shuffle_vector(single, single, ir.VectorType(_INT, ROW_ALIGNMENT)(None))
        pairs = zip(cgutils.unpack_tuple(builder, args[0]), cgutils.unpack_tuple(builder, args[2]), strict=True)
        sums = [builder.fadd(a, builder.fmul(scales, b, flags=_FAST), flags=_FAST) for a, b in pairs]
        return cgutils.pack_array(builder, sums)

    return total(total, types.float32, row), emit


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(cgutils.unpack_tuple(builder, args[0]), cgutils.unpack_tuple(builder, args[1]), strict=True)
        total, *products = (builder.fmul(a, b, flags=_FAST) for a, b in pairs)
        for product in products:
            total = builder.fadd(total, product, flags=_FAST)
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _LINE])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{ROW_ALIGNMENT}f32")
        return builder.call(reduce, [ir.FloatType()(-0.0), total], fastmath=_FAST)

    return types.float32(left, right), emit
