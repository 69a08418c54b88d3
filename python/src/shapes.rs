//! Takes extents and strides from a call's arrays, and compares each array with its declared shape.
//!
//! A view may have gaps that belong to someone else. The formulas are worked out just as the kernel
//! will, and the kernel stays within the shapes that they give.

use dslc::ir::api::{Api, DataType, Formula};
use dslc::ir::{Number, Op, Scalar};
use dslc_runtime::layout::{Axis, Mismatch};

use crate::array::View;
use crate::{Few, value};

/// What a call knows of one argument.
pub enum Argument {
    /// An extent or a stride that is still to be taken from the arrays.
    LeftOut,
    Scalar(Number),
    /// Any other value.
    Copied,
    InPlace(View),
}

/// What a parameter's array must be.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// One value, for a reference.
    Single,
    /// Contiguous, with any number of axes, for a slice without a shape.
    Contiguous,
    /// The kernel's flat slice, for a shape that only the kernel can work out.
    Flat,
    Shaped {
        has_strides: bool,
    },
}

/// An axis that tells the value of a scalar parameter.
#[derive(Clone, Copy)]
struct Clue {
    array: usize,
    axis: usize,
    is_stride: bool,
}

/// What can be worked out of a kernel's shapes before any call. Each list follows the parameters.
pub struct Shapes {
    forms: Vec<Form>,
    /// Extents come first.
    clues: Vec<Vec<Clue>>,
}

impl Shapes {
    pub fn new(api: &Api) -> Self {
        let forms = api.params.iter().map(|param| {
            let mut formulas =
                param.shape.iter().flat_map(|axis| axis.stride.iter().chain([&axis.extent]));
            match () {
                () if !param.passing.is_slice() => Form::Single,
                () if param.shape.is_empty() => Form::Contiguous,
                () if !formulas.all(|formula| is_known(formula, api)) => Form::Flat,
                () => Form::Shaped {
                    has_strides: param.shape.iter().any(|axis| axis.stride.is_some()),
                },
            }
        });
        let (forms, mut clues) = (Vec::from_iter(forms), vec![Vec::new(); api.params.len()]);
        let shaped = api.params.iter().enumerate().filter(|&(array, _)| forms[array] != Form::Flat);
        for (array, param) in shaped {
            for (axis, declared) in param.shape.iter().enumerate() {
                for (formula, is_stride) in declared
                    .stride
                    .iter()
                    .map(|stride| (stride, true))
                    .chain([(&declared.extent, false)])
                {
                    if let Some((told, _)) = solve(formula, 0) {
                        clues[told].push(Clue { array, axis, is_stride });
                    }
                }
            }
        }
        clues.iter_mut().for_each(|clues| clues.sort_by_key(|clue| clue.is_stride));
        Self { forms, clues }
    }

    /// Whether the arrays tell the parameter's value.
    pub fn tell(&self, position: usize) -> bool {
        !self.clues[position].is_empty()
    }

    /// The count of elements that the kernel is given for an array.
    #[inline]
    pub fn len(&self, position: usize, view: &View) -> usize {
        match self.forms[position] {
            Form::Shaped { has_strides: true } => view.layout().span(),
            _ => view.layout().count(),
        }
    }

    /// Gives a value to each argument that is left out, and fails unless every array then has its shape.
    /// `inner_rank` gives the axes that lie within one element of a parameter.
    #[inline]
    pub fn settle(
        &self,
        api: &Api,
        arguments: &mut [Argument],
        inner_rank: impl Fn(usize) -> usize,
    ) -> Result<(), String> {
        for (position, view) in views(arguments) {
            let rank = match self.forms[position] {
                Form::Single if view.layout().count() == 1 => continue,
                Form::Single => {
                    return Err(complaint(
                        api,
                        position,
                        format!("holds {} values", view.layout().count()),
                        "one",
                    ));
                }
                Form::Contiguous => view.rank().max(1),
                Form::Flat => 1,
                Form::Shaped { .. } => api.params[position].shape.len(),
            };
            if view.rank() != rank {
                let [found, needed] = [view.rank(), rank].map(|rank| rank + inner_rank(position));
                let why = if self.forms[position] == Form::Flat {
                    ", since only the kernel can work out that shape"
                } else {
                    ""
                };
                return Err(complaint(
                    api,
                    position,
                    format!("has {found} axes"),
                    format!("{needed}{why}"),
                ));
            }
        }
        for position in 0..arguments.len() {
            if let Argument::LeftOut = arguments[position] {
                arguments[position] = Argument::Scalar(self.told(api, arguments, position)?);
            }
        }
        self.compare(api, arguments)
    }

    fn told(&self, api: &Api, arguments: &[Argument], position: usize) -> Result<Number, String> {
        let layout = |clue: Clue| match &arguments[clue.array] {
            Argument::InPlace(view) => view.layout(),
            _ => unreachable!("a slice is used in place"),
        };
        let found = |&clue: &Clue| match clue.is_stride {
            true => Some((clue, layout(clue).stride(clue.axis)?)),
            false => Some((clue, layout(clue).extent(clue.axis))),
        };
        // The first array in which a stride matters decides it.
        let (clues, first) = (&self.clues[position], self.clues[position][0]);
        let (clue, found) = clues
            .iter()
            .find_map(found)
            .unwrap_or_else(|| (first, layout(first).usual_stride(first.axis)));
        let axis = &api.params[clue.array].shape[clue.axis];
        let formula = axis.stride.as_ref().filter(|_| clue.is_stride).unwrap_or(&axis.extent);
        // If no value suits the array, the comparison says why.
        let value = solve(formula, found.max(0).into()).map_or(0, |(_, value)| value.max(0));
        let (name, ty) = (&api.params[position].name, &api.params[position].ty);
        let DataType::Scalar(ty) = *ty else { unreachable!("a formula has only scalars") };
        value::integer(ty, value).ok_or_else(|| {
            format!(
                "`{}` makes `{name}` {value}, which does not fit `{ty}`",
                api.params[clue.array].name
            )
        })
    }

    #[inline]
    fn compare(&self, api: &Api, arguments: &[Argument]) -> Result<(), String> {
        let evaluate = |formula: &Formula, inferred: &[Option<Number>]| {
            formula.evaluate(&|name| match *name {
                Formula::Inferred(position) => *inferred.get(position)?,
                Formula::Param(position) | Formula::Len(position) => match &arguments[position] {
                    Argument::Scalar(number) => Some(*number),
                    Argument::InPlace(view) => {
                        Some(Number::int(Scalar::I64, self.len(position, view) as i128))
                    }
                    Argument::LeftOut | Argument::Copied => None,
                },
                _ => None,
            })
        };
        let mut inferred = Few::new();
        for each in &api.inferred {
            inferred.push(evaluate(&each.value, &inferred));
        }
        let value =
            |formula| evaluate(formula, &inferred).expect("the formula is known").as_int() as i64;
        let mut declared = Few::<Axis>::new();
        for (position, view) in views(arguments) {
            declared.clear();
            if let Form::Shaped { .. } = self.forms[position] {
                for axis in &api.params[position].shape {
                    declared.push((Some(value(&axis.extent)), axis.stride.as_ref().map(value)));
                }
            } else {
                (0..view.rank()).for_each(|_| declared.push((None, None)));
            }
            view.layout()
                .compare(&declared)
                .map_err(|mismatch| describe(api, position, view, mismatch))?;
        }
        Ok(())
    }
}

fn views(arguments: &[Argument]) -> impl Iterator<Item = (usize, &View)> {
    arguments.iter().enumerate().filter_map(|(position, argument)| match argument {
        Argument::InPlace(view) => Some((position, view)),
        _ => None,
    })
}

/// Whether the formula follows from scalar arguments and the lengths of slices.
fn is_known(formula: &Formula, api: &Api) -> bool {
    let mut inferred = Vec::new();
    for each in &api.inferred {
        inferred.push(follows(&each.value, api, &inferred));
    }
    follows(formula, api, &inferred)
}

fn follows(formula: &Formula, api: &Api, is_inferred: &[bool]) -> bool {
    match formula {
        Formula::Constant(_) | Formula::Param(_) => true,
        Formula::Len(position) => api.params[*position].passing.is_slice(),
        Formula::Inferred(position) => is_inferred.get(*position) == Some(&true),
        Formula::Apply(_, _, operands) => {
            operands.iter().all(|each| follows(each, api, is_inferred))
        }
        Formula::Unknown => false,
    }
}

/// The one integer parameter in a formula such as `2 * n + 1`, and its value if the formula's is `value`.
fn solve(formula: &Formula, value: i128) -> Option<(usize, i128)> {
    use Formula::{Apply, Constant, Param};
    let (op, operands) = match formula {
        Param(position) => return Some((*position, value)),
        Apply(op, ty, operands) if !ty.is_float() => (op, &operands[..]),
        _ => return None,
    };
    match (op, operands) {
        (Op::Convert, [inner]) => solve(inner, value),
        (Op::Add, [inner, Constant(k)] | [Constant(k), inner]) => solve(inner, value - k.as_int()),
        (Op::Sub, [inner, Constant(k)]) => solve(inner, value + k.as_int()),
        (Op::Mul, [inner, Constant(k)] | [Constant(k), inner]) => {
            solve(inner, value.checked_div(k.as_int())?)
        }
        (Op::Shl, [inner, Constant(k)]) => solve(inner, value.checked_shr(k.as_int() as u32)?),
        _ => None,
    }
}

#[cold]
fn describe(api: &Api, position: usize, view: &View, mismatch: Mismatch) -> String {
    match mismatch {
        Mismatch::Rank => unreachable!("the axes were counted first"),
        Mismatch::Backwards { axis } => {
            format!("`{}` has a negative stride along axis {axis}", api.params[position].name)
        }
        Mismatch::Extent { axis, declared } => complaint(
            api,
            position,
            format!("has length {} along axis {axis}", view.layout().extent(axis)),
            declared,
        ),
        Mismatch::Stride { axis, found, declared } => {
            let needed = format!("{declared}; pass a C-contiguous array, or declare a `stride`");
            complaint(
                api,
                position,
                format!("has a stride of {found} elements along axis {axis}"),
                needed,
            )
        }
    }
}

#[cold]
fn complaint(api: &Api, position: usize, found: String, needed: impl std::fmt::Display) -> String {
    format!(
        "`{}` {found}, but `{}` needs {needed}",
        api.params[position].name,
        api.declarations()[position]
    )
}
