//! How an instruction finds its row.

use crate::ir::{ArrayId, Fence, Function, Inst, Lanes, MachineOp, Op, Scalar, Type, Value};

/// A type as a table sees it: every vector fills a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    Scalar(Scalar),
    Vector(Scalar),
    /// For elements of this many bits.
    Mask(u32),
}

impl Class {
    pub fn of(ty: Type, register_bits: u32) -> Self {
        match ty {
            Type::Vector(Scalar::Bool, lanes) => Self::Mask(register_bits / lanes.min),
            Type::Vector(elem, _) => Self::Vector(elem),
            _ => Self::Scalar(ty.elem()),
        }
    }

    /// Of a mask, the signed integer of its width.
    pub fn elem(self) -> Scalar {
        match self {
            Self::Scalar(elem) | Self::Vector(elem) => elem,
            Self::Mask(bits) => Scalar::int(bits, true),
        }
    }
}

/// The variants of an operation that may have different rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Plain,
    /// An access or an `OrderedSum` with its mask.
    Masked,
    /// The last operand is a constant. The plain row serves if there is no such row.
    Immediate,
    /// A bounded shift of a vector by a scalar.
    Uniform,
}

/// An operation without its array or pattern, and the types that tell its rows apart:
///
/// | operations | classes |
/// |---|---|
/// | conversions, `Widen..`, `Narrow..`, `Pack`, `SumAdjacent` | operand, result |
/// | `LoadExtend`, `GatherExtend` | element (as a vector), result |
/// | `StoreTruncate`, `ScatterTruncate` | value, element (as a vector) |
/// | `WideningSum`, `SumAbsDiff` | operand, sums |
/// | `WideningDot` | both operands, sums |
/// | other accesses, `Select`, `OrderedSum` | the data; offsets are as wide as it is |
/// | `Splat`, `FirstLanes`, `MaskFromBits`, `Build`, `Reinterpret`, no operands | result |
/// | all others | first operand |
///
/// A row that widens a sum adds each term to a lane of its own 128-bit block, or an earlier one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub op: Op,
    pub form: Form,
    classes: [Option<Class>; 3],
}

impl Key {
    pub fn new(op: &Op, form: Form, classes: &[Class]) -> Self {
        Self { op: generic(op), form, classes: [0, 1, 2].map(|k| classes.get(k).copied()) }
    }

    pub fn classes(&self) -> impl Iterator<Item = Class> {
        self.classes.into_iter().flatten()
    }

    /// The key of `op(args)` in `f`, which gives a `result` if any. Its form is never `Immediate`.
    pub fn of(f: &Function, bits: u32, op: &Op, args: &[Value], result: Option<Type>) -> Self {
        use MachineOp::*;
        let arg = |k: usize| Class::of(f.ty(args[k]), bits);
        let result = || Class::of(result.expect("the operation has a result"), bits);
        let array = op.reads().or(op.writes());
        let takes_mask = array.is_some() || *op == Op::OrderedSum;
        let form = match (op, args.last().map(|&last| f.ty(last))) {
            (_, Some(last)) if takes_mask && last.is_mask() => Form::Masked,
            (Op::Machine(ShlBounded | ShrBounded), Some(Type::Scalar(_))) => Form::Uniform,
            _ => Form::Plain,
        };
        let element = Class::Vector(match array.map(|array| f.array(array).elem) {
            None | Some(Scalar::Bool) => Scalar::U8,
            Some(elem) => elem,
        });
        let key = |classes: &[Class]| Self::new(op, form, classes);
        match *op {
            Op::Machine(LoadExtend(array)) if element == result() => {
                Self::new(&Op::Load(array), form, &[element])
            }
            Op::Machine(StoreTruncate(array)) if element == arg(1) => {
                Self::new(&Op::Store(array), form, &[element])
            }
            Op::Convert | Op::ConvertInRange | Op::Saturate | Op::Bitcast => {
                key(&[arg(0), result()])
            }
            Op::Machine(
                WidenLow | WidenHigh | Narrow | NarrowSaturate | NarrowTwice | Pack | SumAdjacent,
            ) => key(&[arg(0), result()]),
            Op::Machine(LoadExtend(_) | GatherExtend(_)) => key(&[element, result()]),
            Op::Machine(StoreTruncate(_)) => key(&[arg(1), element]),
            Op::Machine(ScatterTruncate(_)) => key(&[arg(2), element]),
            Op::WideningSum | Op::Machine(SumAbsDiff) => key(&[arg(1), arg(0)]),
            Op::WideningDot => key(&[arg(1), arg(2), arg(0)]),
            Op::Scatter(_) => key(&[arg(2)]),
            Op::Select | Op::OrderedSum => key(&[arg(1)]),
            _ if op.writes().is_some() => key(&[arg(1)]),
            Op::Splat | Op::FirstLanes | Op::MaskFromBits | Op::Machine(Build | Reinterpret) => {
                key(&[result()])
            }
            _ if array.is_some() || args.is_empty() => key(&[result()]),
            _ => key(&[arg(0)]),
        }
    }

    pub fn of_inst(f: &Function, register_bits: u32, inst: &Inst) -> Self {
        let result = inst.results.first().map(|&result| f.ty(result));
        Self::of(f, register_bits, &inst.op, &inst.args, result)
    }
}

/// `op` without the details that all uses of a row need not share.
fn generic(op: &Op) -> Op {
    use MachineOp::*;
    let mut op = op.clone();
    match &mut op {
        Op::Len(array)
        | Op::Load(array)
        | Op::Store(array)
        | Op::Gather(array)
        | Op::Scatter(array)
        | Op::LoadGroup { array, .. }
        | Op::StoreGroup { array, .. }
        | Op::Machine(LoadLow { array, .. } | StoreLow { array, .. })
        | Op::Machine(LoadExtend(array) | StoreTruncate(array) | StoreFirst(array))
        | Op::Machine(GatherExtend(array) | ScatterTruncate(array))
        | Op::Machine(Reload(array) | ReloadPair(array)) => *array = ArrayId(0),
        Op::AlignmentGap { array, bytes } => (*array, *bytes) = (ArrayId(0), 0),
        Op::Machine(Shuffle(pattern)) => *pattern = Box::default(),
        Op::LaneCount(lanes) => *lanes = Lanes::fixed(1),
        Op::Fence(fence) => *fence = Fence::Name,
        _ => {}
    }
    op
}
