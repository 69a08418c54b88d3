//! The operations. Operands are listed in brackets; `mask?` may be left out.

use super::{ArrayId, FailureId, FpFlags, Lanes, LoopInfo, MachineOp, Scalar};

/// What an instruction does.
///
/// The operations from `Add` to `Fence` work lane by lane, on scalars or on vectors, and are total.
/// Unless stated, operands and result have one type. Integers wrap. Positions, counts and lengths
/// are `i64`. A lane that a mask turns off touches no memory, and loads as zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    /// An integer divided by zero gives some value; the source's error is a separate `Check`.
    Div,
    Rem,
    Neg,
    Abs,
    /// Ignores a NaN operand and puts -0 below +0; under `reassoc` or `nsz`, gives either zero.
    Min,
    Max,
    /// Floats: exactly `if a < b { a } else { b }`.
    Lesser,
    /// Floats: exactly `if a > b { a } else { b }`.
    Greater,
    /// Integers and `bool`, like `Or`, `Xor` and `Not`.
    And,
    Or,
    Xor,
    Not,
    /// The amount has the value's type and counts modulo the width, as for `Shr` and `RotateLeft`.
    Shl,
    /// Arithmetic on signed types.
    Shr,
    RotateLeft,
    MulHigh,
    /// The result has the unsigned type of the operands' width.
    AbsDiff,
    SaturatingAdd,
    SaturatingSub,
    /// Unsigned: `(a + b + 1) >> 1` without overflow.
    Average,
    /// `i16`: the product of two Q15 fractions, `(a * b + 2^14) >> 15`, which wraps only at the end.
    MulFractions,
    /// The count has the operand's type, as for the next two.
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    Sqrt,
    /// `a * b + c`, rounded once.
    MulAdd,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    CopySign,
    /// [x, n]: `x * 2^n`, rounded once. `n` is the signed integer of equal width. The caller keeps
    /// `n` within twice the largest exponent less two, either way, and `|x|` in [2^-8, 2^8) unless
    /// it is zero, infinite or NaN.
    Scale,
    /// The hardware's estimate of `1 / x`, good to the target's `estimate_bits`.
    RecipEstimate,
    RsqrtEstimate,
    /// Gives `bool`, like the next three. Only `Ne` holds for a NaN.
    Eq,
    Ne,
    Lt,
    Le,
    /// [subscript, extent]: `0 <= subscript < extent`, for a signed extent that is not negative.
    InRange,
    /// [condition, if true, if false]. The condition has the shape of the values.
    Select,
    /// Rust's `as` to the result's type, from `bool` to integers too.
    Convert,
    /// Float to integer, truncating. Gives some value for a NaN or a number that does not fit.
    ConvertInRange,
    /// Integer to narrower integer, clamped to its range.
    Saturate,
    /// Between types of one width.
    Bitcast,
    /// `u16` holding a half float to `f32`.
    FromHalf,
    /// `f32` to `u16`, nearest with ties to even.
    ToHalf,
    /// A float that is rounded to its type: no relaxation looks through it. The vectorizer's own copy
    /// of a loop uses it on any type, as a value whose operands are hidden.
    Fence(Fence),

    /// The number of lanes, at run time.
    LaneCount(Lanes),
    /// [scalar]
    Splat,
    /// Each lane's number, wrapped to the integer type.
    Iota,
    /// [n]: the mask of the lanes whose number is below `n`, which may be any `i64`.
    FirstLanes,
    /// [vector, lane]: a lane that exists.
    Extract,
    Reverse,
    /// [a, b, k]: the last `k` lanes of `a`, then the first lanes of `b`; `0 <= k <= lanes`. Unless
    /// the vector is scalable, `k` is a constant.
    Splice,
    /// [vector, fill, k], one step of a scan: lane `j` takes `vector[(j & -k) - 1]` if `j & k != 0`,
    /// else `fill[j]`. `k` is a power of two, and a constant unless the vector is scalable.
    Spread,
    /// [vector]: `factor` times as many lanes, lane `j` from lane `j / factor`.
    Repeat {
        factor: u32,
    },
    /// [vector, mask]: the chosen lanes, moved to the front. The other lanes hold anything.
    Compress,
    /// [vector, mask]: the first lanes, moved to the chosen ones. The other lanes hold anything.
    Expand,
    /// [rows..]: as many fixed vectors as each has lanes, to as many columns.
    Transpose,
    /// [vector] to a scalar. Floats combine in an order of the target's choice, which a rotation of
    /// the lanes does not change on targets with fixed vectors (a halving tree).
    Reduce(Combine),
    /// [start, vector, mask?]: adds the lanes to the scalar `start`, first to last.
    OrderedSum,
    /// [sums, x]: adds each lane of `x`, extended by its own signedness, to some lane of `sums`,
    /// which has wider integers and as many bits in all. Only the total of the lanes is defined.
    WideningSum,
    /// [sums, x, y]: likewise adds the exact products of `x` and `y`, which have one width and
    /// each its own signedness.
    WideningDot,
    /// [mask] to `bool`.
    Any,
    /// [mask]
    CountTrue,
    /// [mask]: the first true lane, or the number of lanes.
    FirstTrue,
    /// [mask]: the last true lane, or -1.
    LastTrue,
    /// [mask] of at most 64 fixed lanes to `u64`, lane `j` at bit `j`.
    MaskToBits,
    /// [bits]: the inverse; bits past the last lane are ignored.
    MaskFromBits,

    /// The number of elements. For a dynamic array, the builder makes it `Allocated`.
    Len(ArrayId),
    /// [count, (fill, extents..)?]: whether a dynamic array could be made at least `count` elements
    /// long. It never shrinks. The first `count` elements then hold `fill`, if that is given, and
    /// otherwise anything. The extents multiply to `count`. No fill is left after `stages`.
    Allocate(ArrayId),
    /// The number of elements that a dynamic array has by now.
    Allocated(ArrayId),
    /// [position]: how many elements lie between there and the next address that is a multiple of
    /// `bytes`. Results may never depend on it.
    AlignmentGap {
        array: ArrayId,
        bytes: u32,
    },
    /// [position, mask?]: a scalar, or a vector of consecutive elements. Like every access below
    /// it is unchecked, and stays behind the checks, guards and conditions that make it safe. The
    /// position may lie outside the array if no active lane does.
    Load(ArrayId),
    /// [position, value, mask?]
    Store(ArrayId),
    /// [position, mask?]: `factor` results; lane `j` of result `r` is at `position + j * factor + r`.
    LoadGroup {
        array: ArrayId,
        factor: u32,
    },
    /// [position, values.., mask?]: the inverse, for the members `r` that have their bit set in
    /// `members`. The gaps are not touched.
    StoreGroup {
        array: ArrayId,
        factor: u32,
        members: u32,
    },
    /// [position, offsets, mask?]: lane `j` is at `position + offsets[j]`; offsets are `i32` or `i64`.
    Gather(ArrayId),
    /// [position, offsets]: `factor` fixed vectors; lane `j` of result `r` is at
    /// `position + offsets[j] + r`. The factor is a power of two, and a record has at most 128 bits.
    GatherGroup {
        array: ArrayId,
        factor: u32,
    },
    /// [position, offsets, value, mask?]. Of two lanes with one offset, the later wins.
    Scatter(ArrayId),
    /// [position, offsets]: a gather from a table of `entries` elements, all of which may be read.
    /// The offsets are unsigned, as wide as the elements, and below `entries`.
    Lookup {
        array: ArrayId,
        entries: u32,
    },

    /// Source form only.
    View(ViewOp),
    /// [condition, details..]: stops the kernel with an error unless the condition holds. The
    /// details, at most two, are the numbers of the message. A guard may take its place.
    Check(FailureId),
    /// Like `Check`, but never widened: `require`, and the checks of arguments.
    Require(FailureId),

    /// [condition], with a block for true and one for false, which yield the results.
    If {
        /// The condition is seldom true.
        rare: bool,
    },
    /// [start, end, step, initial values..]. The block takes [counter, carried..] and yields
    /// [stop, carried..]; the results are the last [counter, carried..]:
    ///
    /// ```text
    /// counter = start
    /// while counter < end { (stop, carried) = block(counter, carried); if stop { break } counter += step }
    /// ```
    ///
    /// The step is 1 until vectorization, and always positive; the counter never wraps. A `while`
    /// loop runs from 0 to `i64::MAX`. The span is that of the loop's keyword.
    Loop(Box<LoopInfo>),
    /// A fast block and a conservative one, either of which yields the results. The conservative
    /// block takes the resume state of the guard that failed, and runs in source order with every
    /// check in place. Entering it counts as a deoptimization.
    Speculate,
    /// [condition]: leaves the innermost fast block for its conservative one if the condition is
    /// false, and may do so if it is true. Its own block runs only then, has no effects, and yields
    /// the resume state.
    Guard,

    /// [scalars..]: runs one of the function's [`tasks`](super::Function::tasks), which may fail.
    /// The task's array parameters are the caller's arrays of the same numbers.
    Call {
        task: u32,
    },

    /// Legalized code only, with two exceptions that its module names.
    Machine(MachineOp),
}

/// Why a float is rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Fence {
    /// The right side of an assignment that mentions its own variable or array, as in `s += e`. An
    /// accumulator may be regrouped across it.
    Update,
    /// Any other assignment or store, a `let`, or a function's argument or result. Only a scan
    /// under `algebra` may look through it.
    Name,
    Parentheses,
}

impl Fence {
    /// Once fences are dropped, arithmetic has both of these flags only if its result had no fence.
    pub const ABSENT: FpFlags = FpFlags::REASSOC.union(FpFlags::CONTRACT);
}

/// The operation of a reduction or scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combine {
    Add,
    Mul,
    Min,
    Max,
    /// For floats that are not NaN; gives either zero.
    Lesser,
    Greater,
    And,
    Or,
    Xor,
}

impl Combine {
    const ALL: [Self; 9] = {
        use Combine::*;
        [Add, Mul, Min, Max, Lesser, Greater, And, Or, Xor]
    };

    pub fn of(op: &Op) -> Option<Self> {
        Self::ALL.into_iter().find(|combine| combine.op() == *op)
    }

    pub fn op(self) -> Op {
        match self {
            Self::Add => Op::Add,
            Self::Mul => Op::Mul,
            Self::Min => Op::Min,
            Self::Max => Op::Max,
            Self::Lesser => Op::Lesser,
            Self::Greater => Op::Greater,
            Self::And => Op::And,
            Self::Or => Op::Or,
            Self::Xor => Op::Xor,
        }
    }

    /// The operand that leaves any other as it is.
    pub fn identity(self, ty: super::Scalar) -> super::Number {
        let (float, int) = match self {
            Self::Add | Self::Or | Self::Xor => (-0.0, 0),
            Self::Mul => (1.0, 1),
            Self::Min => (f64::NAN, ty.highest()),
            Self::Max => (f64::NAN, ty.lowest()),
            Self::Lesser => (f64::INFINITY, 0),
            Self::Greater => (f64::NEG_INFINITY, 0),
            Self::And => (0.0, -1),
        };
        if ty.is_float() { super::Number::float(ty, float) } else { super::Number::int(ty, int) }
    }
}

/// The self-checking accesses of source form. Subscripts may have any integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ViewOp {
    /// All of an array, with rank 1.
    Whole(ArrayId),
    /// [fill, extents..]: gives a dynamic array that many elements, or fails.
    Allocate(ArrayId),
    /// One of the leaves of a parameter's records: an axis for the records, and then the leaf's own.
    /// There is no other way into such a parameter's arrays.
    Leaf { array: ArrayId, leaf: u32 },
    /// [view, extents.., strides..]. Fails unless the view has that shape already, or has no gaps and
    /// can take it.
    Shape(Shape),
    /// [view, subscript]: the view without that axis.
    Row { axis: u32 },
    /// [view, start, end]: part of that axis.
    Slice { axis: u32 },
    /// [view]: the number of elements.
    Len,
    /// [view]
    Extent { axis: u32 },
    /// [view]: what a [`Shape`] with the same `kept` would have to give as the axis's stride.
    Stride { axis: u32, kept: u32 },
    /// [view, other]: fails if the two overlap. Both are made from one view by `Row` and `Slice`.
    Disjoint,
    /// [view, value]: does nothing, but names the value as the kernel's next inferred extent.
    Infers,
    /// [view, subscripts..]
    Get,
    /// [view, subscripts.., value]
    Set,
}

impl ViewOp {
    /// The array that this makes a first view of.
    pub fn array(self) -> Option<ArrayId> {
        if let Self::Whole(array) | Self::Allocate(array) | Self::Leaf { array, .. } = self {
            Some(array)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    /// A bit for each axis that has a stride, the first axis lowest.
    pub strided: u32,
    /// So many of the view's last axes take no part, and follow the new ones.
    pub kept: u32,
    /// Nothing is stored through the view, so several subscripts may name one element.
    pub is_shared: bool,
}

impl Op {
    /// Whether each lane of the result depends on that lane of the operands alone.
    pub fn is_lanewise(&self) -> bool {
        use Op::*;
        #[rustfmt::skip]
        return matches!(
            self,
            Add | Sub | Mul | Div | Rem | Neg | Abs | Min | Max | Lesser | Greater | And | Or | Xor
                | Not | Shl | Shr | RotateLeft | MulHigh | AbsDiff | SaturatingAdd | SaturatingSub
                | Average | MulFractions | CountOnes | LeadingZeros | TrailingZeros | SwapBytes | Sqrt | MulAdd
                | Floor | Ceil | Trunc | Round | RoundTiesEven | CopySign | Scale | RecipEstimate
                | RsqrtEstimate | Eq | Ne | Lt | Le | InRange | Select | Convert | ConvertInRange
                | Saturate | Bitcast | FromHalf | ToHalf | Fence(_)
        );
    }

    pub fn is_comparison(&self) -> bool {
        matches!(self, Op::Eq | Op::Ne | Op::Lt | Op::Le)
    }

    /// Whether the two operands may trade places.
    pub fn is_commutative(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Mul | Min | Max | And | Or | Xor | MulHigh | AbsDiff | SaturatingAdd | Average
        ) || matches!(self, Eq | Ne)
    }

    /// Whether the operands may trade places in one copy of a loop and not in another. Where either
    /// zero may be the extreme of two, their order decides.
    pub fn may_swap(&self, elem: Scalar) -> bool {
        self.is_commutative() && !(matches!(self, Self::Min | Self::Max) && elem.is_float())
    }

    /// The array whose elements this reads.
    pub fn reads(&self) -> Option<ArrayId> {
        match *self {
            Op::Load(array)
            | Op::Gather(array)
            | Op::LoadGroup { array, .. }
            | Op::GatherGroup { array, .. }
            | Op::Lookup { array, .. } => Some(array),
            Op::Machine(ref op) => op.reads(),
            _ => None,
        }
    }

    /// The array whose elements this writes.
    pub fn writes(&self) -> Option<ArrayId> {
        match *self {
            Op::Store(array) | Op::Scatter(array) | Op::StoreGroup { array, .. } => Some(array),
            Op::Machine(ref op) => op.writes(),
            _ => None,
        }
    }

    /// The array whose elements may differ afterwards: an allocation replaces them all.
    pub fn clobbers(&self) -> Option<ArrayId> {
        if let Op::Allocate(array) = *self { Some(array) } else { self.writes() }
    }

    /// The array whose elements this reads or writes, at the position that is its first operand.
    pub fn accesses(&self) -> Option<ArrayId> {
        self.reads().or(self.writes())
    }

    /// The array whose address this needs.
    pub fn array(&self) -> Option<ArrayId> {
        match *self {
            Op::AlignmentGap { array, .. } | Op::Allocate(array) | Op::Allocated(array) => {
                Some(array)
            }
            _ => self.accesses(),
        }
    }

    /// Whether this may end the kernel or leave a fast block.
    pub fn may_exit(&self) -> bool {
        matches!(self, Op::Check(_) | Op::Require(_) | Op::Guard | Op::View(_) | Op::Call { .. })
    }

    /// Whether this may be computed anywhere that its operands are known, or not at all.
    pub fn is_pure(&self) -> bool {
        self.reads().is_none()
            && self.writes().is_none()
            && !self.may_exit()
            && !matches!(
                self,
                Op::If { .. } | Op::Loop(_) | Op::Speculate | Op::Allocate(_) | Op::Allocated(_)
            )
    }
}
