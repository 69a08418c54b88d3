//! The declared shapes of array parameters, for given scalar arguments.

use std::fmt;

use dslc::interpret::Argument;
use dslc::ir::{ArrayId, Function, Number, Op, Value, ViewOp, eval};

pub struct Shape {
    pub extents: Vec<usize>,
    /// For each axis, its stride if it declares one.
    strides: Vec<Option<usize>>,
    /// Enough elements for the shape; without strides, the only length that fits it.
    pub len: usize,
}

/// The operands of an array's shape, extents first, and the axes that have strides.
fn declared(kernel: &Function, array: ArrayId) -> Option<(&[Value], u32)> {
    kernel.insts(&kernel.body).find_map(|inst| {
        let Op::View(ViewOp::Shape(dslc::ir::Shape { strided, .. })) = inst.op else { return None };
        let (&whole, operands) = inst.args.split_first()?;
        (kernel.def(whole)?.op == Op::View(ViewOp::Whole(array))).then_some((operands, strided))
    })
}

pub fn is_declared(kernel: &Function, array: ArrayId) -> bool {
    declared(kernel, array).is_some()
}

/// The most axes of any parameter whose extents are not constants, and at least 1.
pub fn highest_rank(kernel: &Function) -> u32 {
    let shapes = kernel.signature.params.iter().filter_map(|param| declared(kernel, param.array?));
    let rank = |(operands, strided): (&[Value], u32)| {
        let extents = &operands[..operands.len() - strided.count_ones() as usize];
        extents.iter().filter(|&&extent| kernel.constant(extent).is_none()).count() as u32
    };
    shapes.map(rank).fold(1, u32::max)
}

impl Shape {
    /// `None` if the array has no shape, or these arguments give it none. `kernel` is in source
    /// form, and of the arguments only the scalars are needed.
    pub fn of(kernel: &Function, array: ArrayId, arguments: &[Option<Argument>]) -> Option<Self> {
        let (operands, strided) = declared(kernel, array)?;
        let known = scalar_values(kernel, arguments);
        let number = |&value: &Value| kernel.constant(value).or(known[value.index()]);
        let numbers = operands.iter().map(|value| usize::try_from(number(value)?.as_int()).ok());
        let mut extents = numbers.collect::<Option<Vec<_>>>()?;
        let declared = extents.split_off(operands.len() - strided.count_ones() as usize);
        let mut declared = declared.into_iter();
        let has_stride = |axis| strided.checked_shr(axis).is_some_and(|bits| bits & 1 == 1);
        let strides: Vec<_> = (0..extents.len() as u32)
            .map(|axis| has_stride(axis).then(|| declared.next()).flatten())
            .collect();
        let mut axes = extents.iter().zip(&strides).rev();
        let len =
            axes.try_fold(1, |len, (extent, stride)| extent.checked_mul(stride.unwrap_or(len)))?;
        Some(Self { extents, strides, len })
    }

    /// Whether a dense array with the extents `own` has each element where this shape looks for
    /// it. Behind a stride, its rows include the gaps.
    fn describes(&self, own: &[usize]) -> bool {
        let fits = |axis: usize| match axis.checked_sub(1).and_then(|outer| self.strides[outer]) {
            Some(stride) => {
                own[axis..].iter().product::<usize>() == stride && own[axis] >= self.extents[axis]
            }
            None => own[axis] == self.extents[axis],
        };
        own.len() == self.extents.len() && (0..own.len()).all(fits)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = self.extents.iter().zip(&self.strides).map(|(extent, stride)| match stride {
            Some(stride) => format!("{extent} stride {stride}"),
            None => extent.to_string(),
        });
        write!(f, "[{}]", axes.collect::<Vec<_>>().join(", "))
    }
}

/// Fails if an argument has rows of its own, and they are not those that its parameter declares.
/// A flat one is the array's memory, whose length the kernel itself checks.
pub fn check(
    kernel: &Function,
    arguments: &[Option<Argument>],
    shapes: &[Option<Vec<usize>>],
) -> Result<(), String> {
    for (param, own) in kernel.signature.params.iter().zip(shapes) {
        if let Some(own) = own.as_ref().filter(|own| own.len() > 1)
            && let Some(declared) =
                param.array.and_then(|array| Shape::of(kernel, array, arguments))
            && !declared.describes(own)
        {
            let name = &param.name;
            return Err(format!(
                "the argument for `{name}` has the shape {own:?}, but the kernel declares {declared}"
            ));
        }
    }
    Ok(())
}

/// Each value of the outermost block that follows from the scalar arguments by arithmetic.
fn scalar_values(kernel: &Function, arguments: &[Option<Argument>]) -> Vec<Option<Number>> {
    let mut known = vec![None; kernel.value_count()];
    let params = kernel.signature.params.iter().zip(arguments);
    let scalars = params.filter(|(param, _)| param.array.is_none());
    for (value, (_, argument)) in kernel.body.params.iter().zip(scalars) {
        if let Some(Argument::Scalar(number)) = argument {
            known[value.index()] = Some(*number);
        }
    }
    for inst in kernel.insts(&kernel.body).filter(|inst| inst.op.is_lanewise()) {
        let operands = inst.args.iter().map(|&arg| kernel.constant(arg).or(known[arg.index()]));
        let operands = operands.collect::<Option<Vec<_>>>();
        known[inst.result().index()] =
            operands.map(|operands| eval::lane(&inst.op, &operands, kernel.elem(inst.result())));
    }
    known
}
