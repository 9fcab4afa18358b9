"""Short vectors for numba's kernels, which LLVM maps to the registers of whatever processor it has.

numba vectorises only simple loops, and keeps their sums in memory. With this type a kernel says what stays in
registers. Operators work lane by lane, as NumPy's do, and a scalar takes the type of the vector beside it.
Nothing checks bounds: an array must have room for every lane that is loaded or stored.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from resight.vision.arrays import Floats
from resight.vision.compiled import kernel

FEATURES = frozenset(cpu_target.target_context.codegen().magic_tuple()[2].split(","))  # of this processor
HAS_WIDE_REGISTERS = "+avx512bw" in FEATURES  # 32 of 64 bytes. Others have a quarter of that room.
HAS_BYTE_PRODUCTS = "+avx2" in FEATURES
LANES = 16  # floats in the widest registers, and in a cache line
LINE_BYTES = 64
FLOAT_FLAGS = ("contract", "nsz")  # A product and a sum may fuse.

Vector = Any  # It exists only in compiled code.


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"{dtype}x{lanes}")


@register_model(VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))  # type: ignore[no-untyped-call]


@kernel
def padded(count: int, lanes: int = LANES) -> int:
    """Rounded up to whole vectors."""
    return -(-count // lanes) * lanes


@kernel
def aligned(shape: tuple[int, ...]) -> Floats:
    """Uninitialised floats that start on a cache line. A load across two lines costs twice as much."""
    size = 1
    for side in shape:
        size *= side
    room = np.empty(size + LANES, np.float32)
    start = -np.int64(room.ctypes.data) % LINE_BYTES // room.itemsize
    return room[start : start + size].reshape(shape)


def _operation(define: Callable[..., Any]) -> Callable[..., Any]:
    """`define` takes the arguments' types, and returns a signature and what emits the instructions."""
    return intrinsic(prefer_literal=True)(define)


@_operation
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """The `lanes` neighbours along the last axis from `index` on. `lanes` is a constant."""
    vector = VectorType(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(address, align=1, typ=context.get_value_type(vector))

    return vector(array, index, lanes), emit


@_operation
def load_across(_: Any, array: Any, index: Any, count: Any) -> Any:
    """The LANES neighbours from `index` on in `count` successive entries of the first axis, end to end."""
    vector = VectorType(array.dtype, count.literal_value * LANES)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        part = context.get_value_type(VectorType(array.dtype, LANES))
        first = _address(context, builder, signature, values)
        stride = builder.extract_value(context.make_array(array)(context, builder, values[0]).strides, 0)
        addresses = (
            cgutils.pointer_add(builder, first, builder.mul(stride, stride.type(n)))
            for n in range(count.literal_value)
        )
        return _joined(builder, [builder.load(address, align=1, typ=part) for address in addresses])

    return vector(array, index, count), emit


@_operation
def lanes_of(_: Any, array: Any, lines: Any) -> Any:
    """How many of the array's items fill so many cache lines. Both numbers are constants."""
    lanes = types.IntegerLiteral(lines.literal_value * 8 * LINE_BYTES // array.dtype.bitwidth)
    return lanes(array, lines), lambda context, *_: context.get_constant(types.intp, lanes.literal_value)


@_operation
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """The lanes are converted to the array's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = _converted(context, builder, values[2], vector, VectorType(array.dtype, vector.lanes))
        address = _address(context, builder, signature, values)
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)

    return types.none(array, index, vector), emit


@_operation
def load_pairs(_: Any, array: Any, indices: Any) -> Any:
    """Two vectors: `array[indices]` and `array[indices + 1]`, of a flat array, at one load a lane."""
    vector, count = VectorType(array.dtype, indices.lanes), indices.lanes
    both = types.UniTuple(vector, 2)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        data, pair = context.make_array(array)(context, builder, values[0]).data, 2 * array.dtype.bitwidth
        pairs = ir.Constant(ir.VectorType(ir.IntType(pair), count), None)
        for lane in map(ir.IntType(32), range(count)):
            address = builder.gep(data, [builder.extract_element(values[1], lane)])
            pairs = builder.insert_element(pairs, builder.load(address, align=1, typ=ir.IntType(pair)), lane)
        mixed = builder.bitcast(pairs, context.get_value_type(VectorType(array.dtype, 2 * count)))
        halves = [_shuffled(builder, mixed, range(first, 2 * count, 2)) for first in (0, 1)]
        return context.make_tuple(builder, both, halves)

    return both(array, indices), emit


@_operation
def full(_: Any, lanes: Any, scalar: Any) -> Any:
    vector = VectorType(types.unliteral(scalar), lanes.literal_value)
    return vector(lanes, scalar), lambda context, builder, _, values: _converted(
        context, builder, values[1], scalar, vector
    )


@_operation
def astype(_: Any, vector: Any, dtype: Any) -> Any:
    """Floats become integers by dropping the fraction."""
    wanted = VectorType(dtype.dtype, vector.lanes)
    return wanted(vector, dtype), lambda context, builder, _, values: _converted(
        context, builder, values[0], vector, wanted
    )


@_operation
def view(_: Any, vector: Any, dtype: Any) -> Any:
    """The same bits as lanes of another type."""
    wanted = VectorType(dtype.dtype, vector.lanes * vector.dtype.bitwidth // dtype.dtype.bitwidth)
    return wanted(vector, dtype), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(wanted)
    )


@_operation
def roll(_: Any, vector: Any, shift: Any) -> Any:
    """`shift` is a constant."""
    lanes = np.roll(range(vector.lanes), shift.literal_value).tolist()
    return vector(vector, shift), lambda _context, builder, _, values: _shuffled(builder, values[0], lanes)


@_operation
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    vector = chosen if isinstance(chosen, VectorType) else otherwise

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        first = _converted(context, builder, values[1], chosen, vector)
        return builder.select(values[0], first, _converted(context, builder, values[2], otherwise, vector))

    return vector(mask, chosen, otherwise), emit


@_operation
def bitmask(_: Any, mask: Any) -> Any:
    """An integer whose bit n says whether a comparison holds in lane n."""
    return types.int64(mask), lambda _context, builder, _, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(mask.lanes)), ir.IntType(64)
    )


@_operation
def bit_count(_: Any, bits: Any) -> Any:
    """The ones in an integer, or in each lane."""
    return (
        bits(bits),
        lambda _context, builder, _, values: (
            _llvm_function("ctpop")(builder, bits, *values)
            if isinstance(bits, VectorType)
            else builder.ctpop(*values)
        ),
    )


@_operation
def lowest_bit(_: Any, bits: Any) -> Any:
    """Its number, or 64 if there is none. `bits &= bits - 1` clears it."""
    return bits(bits), lambda _context, builder, _, values: builder.cttz(values[0], cgutils.false_bit)


@_operation
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Asks for an item's cache line, and does not wait. It may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        read, second_level, data = map(ir.IntType(32), (0, 2, 1))
        _call(builder, "prefetch.p0", ir.VoidType(), address, read, second_level, data)

    return types.none(array, index), emit


@_operation
def byte_products(_: Any, word: Any, words: Any) -> Any:
    """Of a single word's four unsigned bytes with each word's signed ones, in pairs that saturate at 16 bits.

    Only a processor that HAS_BYTE_PRODUCTS can compile this and `pair_sums`.
    """
    result = VectorType(types.int16, 2 * words.lanes)

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        name = "avx512.pmaddubs.w.512" if HAS_WIDE_REGISTERS else "avx2.pmadd.ub.sw"
        in_bytes = context.get_value_type(VectorType(types.int8, 4 * words.lanes))
        factors = _shuffled(builder, values[0], [0] * words.lanes), values[1]
        return _in_pairs(builder, name, *(builder.bitcast(each, in_bytes) for each in factors))

    return result(word, words), emit


@_operation
def pair_sums(_: Any, vector: Any) -> Any:
    """Of neighbouring 16-bit lanes, in 32 bits."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        name = "avx512.pmaddw.d.512" if HAS_WIDE_REGISTERS else "avx2.pmadd.wd"
        return _in_pairs(builder, name, values[0], ir.Constant(values[0].type, [1] * vector.lanes))

    return VectorType(types.int32, vector.lanes // 2)(vector), emit


def _in_pairs(builder: Any, instruction: str, left: Any, right: Any) -> Any:
    """An x86 instruction that multiplies lanes and adds neighbours, on one register after another."""
    width = left.type.element.width
    lanes = (512 if HAS_WIDE_REGISTERS else 256) // width
    result = ir.VectorType(ir.IntType(2 * width), lanes // 2)
    parts = []
    for start in range(0, left.type.count, lanes):
        factors = (_shuffled(builder, each, range(start, start + lanes)) for each in (left, right))
        parts.append(_call(builder, f"x86.{instruction}", result, *factors))
    return _joined(builder, parts)


def _joined(builder: Any, parts: list[Any]) -> Any:
    """A power of two of vectors, end to end."""
    if not (half := len(parts) // 2):
        return parts[0]
    first, second = _joined(builder, parts[:half]), _joined(builder, parts[half:])
    return _shuffled(builder, first, range(2 * first.type.count), second)


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), operands)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of the first argument's item at the second. A negative index does not count from the end."""
    array, index = signature.args[:2]
    if isinstance(index, types.BaseTuple):
        places = zip(cgutils.unpack_tuple(builder, values[1]), signature.args[1], strict=True)
    else:
        places = zip([values[1]], [index], strict=True)
    indices = [context.cast(builder, place, kind, types.intp) for place, kind in places]
    items = context.make_array(array)(context, builder, values[0])
    return cgutils.get_item_pointer(context, builder, array, items, indices)


def _shuffled(builder: Any, value: Any, lanes: Any, second: Any = None) -> Any:
    order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(value, second or value, order)


def _converted(context: Any, builder: Any, value: Any, given: Any, wanted: VectorType) -> Any:
    """A scalar or a vector as a vector of the wanted type."""
    target = context.get_value_type(wanted)
    if not isinstance(given, VectorType):
        scalar = context.cast(builder, value, given, wanted.dtype)
        first = builder.insert_element(ir.Constant(target, None), scalar, ir.IntType(32)(0))
        return _shuffled(builder, first, [0] * wanted.lanes)
    if value.type == target:
        return value
    signed = getattr(given.dtype, "signed", False)
    if isinstance(given.dtype, types.Float):
        return (builder.fptosi if wanted.dtype.signed else builder.fptoui)(value, target)
    if isinstance(wanted.dtype, types.Float):
        return (builder.sitofp if signed else builder.uitofp)(value, target)
    if target.element.width < value.type.element.width:
        return builder.trunc(value, target)
    return (builder.sext if signed else builder.zext)(value, target)


def _define(function: Any, arity: int, emit: Callable[..., Any], gives: Any = None) -> None:
    """Lets `function` take vectors. `emit` gets a builder, the type of a lane, and the operands."""

    def result(*operands: Any) -> VectorType | None:
        vector = next((each for each in operands if isinstance(each, VectorType)), None)
        return vector and VectorType(gives or vector.dtype, vector.lanes)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = next(each for each in signature.args if isinstance(each, VectorType))
        operands = (
            _converted(context, builder, *each, vector) for each in zip(values, signature.args, strict=True)
        )
        return emit(builder, vector.dtype, *operands)

    type_callable(function)(lambda _: (lambda a: result(a)) if arity == 1 else (lambda a, b: result(a, b)))
    mixed = [(VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)]
    for operands in [(VectorType,)] if arity == 1 else mixed:
        lower_builtin(function, *operands)(lower)


def _arithmetic(whole: str, real: str = "") -> Callable[..., Any]:
    return lambda builder, lane, a, b: (
        getattr(builder, real)(a, b, flags=FLOAT_FLAGS)
        if isinstance(lane, types.Float)
        else getattr(builder, whole)(a, b)
    )


def _comparison(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, lane: Any, a: Any, b: Any) -> Any:
        if isinstance(lane, types.Float):
            return builder.fcmp_ordered(sign, a, b)
        return (builder.icmp_signed if lane.signed else builder.icmp_unsigned)(sign, a, b)

    return emit


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda builder, lane, a, b: builder.select(_comparison(sign)(builder, lane, a, b), a, b)


def _share(builder: Any, lane: Any, a: Any, b: Any) -> Any:
    """A product. Integers are unsigned, and one of them stands for a fraction: the high half is kept."""
    if isinstance(lane, types.Float):
        return builder.fmul(a, b, flags=FLOAT_FLAGS)
    wide = ir.VectorType(ir.IntType(2 * lane.bitwidth), a.type.count)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return builder.trunc(builder.lshr(product, ir.Constant(wide, [lane.bitwidth] * wide.count)), a.type)


def _llvm_function(name: str) -> Callable[..., Any]:
    return lambda builder, _, a: _call(
        builder, f"{name}.v{a.type.count}{a.type.element.intrinsic_name}", a.type, a
    )


def _reduction(combine: Callable[..., Any]) -> Callable[..., Any]:
    """Of all lanes to a scalar, half against half."""

    def define(_: Any, vector: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            (value,) = values
            while half := value.type.count // 2:
                halves = (_shuffled(builder, value, range(start, start + half)) for start in (0, half))
                value = combine(builder, vector.dtype, *halves)
            return builder.extract_element(value, ir.IntType(32)(0))

        return vector.dtype(vector), emit

    return _operation(define)


def _named(name: str, arity: int, emit: Callable[..., Any]) -> Callable[..., Vector]:
    def function(*_: Vector) -> Vector:
        raise TypeError(f"{name} can be called only from compiled code.")

    _define(function, arity, emit)
    return function


maximum = _named("maximum", 2, _extreme(">"))
minimum = _named("minimum", 2, _extreme("<"))
share = _named("share", 2, _share)
sqrt = _named("sqrt", 1, _llvm_function("sqrt"))
rint = _named("rint", 1, _llvm_function("rint"))
sum_of = _reduction(_arithmetic("add", "fadd"))
greatest = _reduction(_extreme(">"))

_define(abs, 1, _llvm_function("fabs"))
for _name, _instructions in {
    "add": ("add", "fadd"),
    "sub": ("sub", "fsub"),
    "mul": ("mul", "fmul"),
    "truediv": ("", "fdiv"),
    "and": ("and_",),
    "or": ("or_",),
    "xor": ("xor",),
}.items():
    for _form in f"__{_name}__", f"__i{_name}__":
        _define(getattr(operator, _form), 2, _arithmetic(*_instructions))
for _name, _sign in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
    _define(getattr(operator, _name), 2, _comparison(_sign), types.boolean)
