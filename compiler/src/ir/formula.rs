//! The shapes of a kernel's parameters. They are read off its code, so they cannot disagree with it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::api::{Api, Axis};
use super::text::mnemonic;
use super::*;

/// A formula with more parts than this is [`Formula::Unknown`].
const MOST_PARTS: u32 = 64;

/// An integer that follows from a kernel's arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    Constant(Number),
    /// The scalar at this position of [`Api::params`].
    Param(usize),
    /// The number of elements in the slice at this position of [`Api::params`].
    Len(usize),
    /// A position in [`Api::inferred`].
    Inferred(usize),
    /// A lane-wise operation, with the type of its result.
    Apply(Op, Scalar, Vec<Formula>),
    Unknown,
}

impl Formula {
    /// `argument` gives the values of `Param`, `Len` and `Inferred`.
    pub fn evaluate(&self, argument: &impl Fn(&Self) -> Option<Number>) -> Option<Number> {
        match self {
            Self::Constant(number) => Some(*number),
            Self::Apply(op, ty, operands) => {
                // No lane-wise operation has more operands.
                let mut values = [false.into(); 3];
                for (value, operand) in values.iter_mut().zip(operands) {
                    *value = operand.evaluate(argument)?;
                }
                Some(eval::lane(op, &values[..operands.len()], *ty))
            }
            Self::Unknown => None,
            Self::Param(_) | Self::Len(_) | Self::Inferred(_) => argument(self),
        }
    }

    /// The parameter that this is, converted or not.
    pub fn as_param(&self) -> Option<usize> {
        match self {
            Self::Param(position) => Some(*position),
            Self::Apply(Op::Convert, _, operands) => operands[0].as_param(),
            _ => None,
        }
    }

    /// The formula with the names of `api`, for people.
    pub fn describe(&self, api: &Api) -> String {
        let (op, operands) = match self {
            Self::Constant(number) => return number.to_string(),
            Self::Param(position) => return api.params[*position].name.clone(),
            Self::Len(position) => return format!("{}.len()", api.params[*position].name),
            Self::Inferred(position) => return api.inferred[*position].name.clone(),
            Self::Unknown => return "_".into(),
            Self::Apply(Op::Convert, _, operands) => return operands[0].describe(api),
            Self::Apply(op, _, operands) => (op, operands),
        };
        let operand = |operand: &Self| match operand {
            Self::Apply(inner, ..) if symbol(inner).is_some() && symbol(op).is_some() => {
                format!("({})", operand.describe(api))
            }
            _ => operand.describe(api),
        };
        let operands: Vec<_> = operands.iter().map(operand).collect();
        match symbol(op) {
            Some(symbol) => operands.join(symbol),
            None => format!("{}({})", mnemonic(op), operands.join(", ")),
        }
    }
}

fn symbol(op: &Op) -> Option<&'static str> {
    Some(match op {
        Op::Add => " + ",
        Op::Sub => " - ",
        Op::Mul => " * ",
        Op::Div => " / ",
        Op::Rem => " % ",
        Op::Shl => " << ",
        Op::Shr => " >> ",
        _ => return None,
    })
}

/// Fills in the shapes and the inferred extents of the API of `f`, which is in source form.
pub fn read_shapes(f: &mut Function) {
    let mut api = f.api().clone();
    let mut reader = Reader::new(f);
    let markers = f.insts(&f.body).filter(|inst| inst.op == Op::View(ViewOp::Infers));
    for (position, (inferred, marker)) in api.inferred.iter_mut().zip(markers).enumerate() {
        inferred.value = reader.formula(marker.args[1]);
        reader.named.insert(marker.args[1], Formula::Inferred(position));
    }
    for (position, shape) in reader.declared_shapes() {
        if let Some((inst, Shape { strided, kept, .. })) =
            shape.filter(|_| api.params[position].passing.is_slice())
        {
            let (extents, strides) =
                inst.args[1..].split_at((f.ty(inst.result()).rank() - kept) as usize);
            let mut strides = strides.iter().map(|&stride| reader.formula(stride));
            let axes = extents.iter().enumerate().map(|(axis, &extent)| Axis {
                extent: reader.formula(extent),
                stride: (strided >> axis & 1 == 1).then(|| strides.next()).flatten(),
            });
            api.params[position].shape = axes.collect();
        }
    }
    Arc::make_mut(&mut f.signature).api = api;
}

struct Reader<'f> {
    f: &'f Function,
    named: FxHashMap<Value, Formula>,
    /// The views of whole parameters, with the positions of those.
    wholes: FxHashMap<Value, usize>,
}

impl<'f> Reader<'f> {
    fn new(f: &'f Function) -> Self {
        let params = || f.api().params.iter().enumerate();
        let scalars = params()
            .filter(|(_, param)| param.is_scalar())
            .map(|(position, _)| Formula::Param(position));
        let owners: FxHashMap<_, _> = params()
            .flat_map(|(position, param)| {
                param
                    .raw
                    .clone()
                    .filter_map(move |raw| Some((f.signature.params[raw].array?, position)))
            })
            .collect();
        let wholes = f.walk(&f.body).filter_map(|inst| {
            let Op::View(op) = inst.op else { return None };
            Some((*inst.results.first()?, *owners.get(&op.array()?)?))
        });
        Self {
            f,
            named: f.body.params.iter().copied().zip(scalars).collect(),
            wholes: wholes.collect(),
        }
    }

    /// For a parameter whose elements are all reached through one shape, given to it where it is
    /// declared, the instruction that gives it.
    fn declared_shapes(&self) -> FxHashMap<usize, Option<(&'f Inst, Shape)>> {
        let (f, mut shapes) = (self.f, FxHashMap::default());
        for inst in f.walk(&f.body) {
            let Some(&position) = inst.args.first().and_then(|view| self.wholes.get(view)) else {
                continue;
            };
            let is_in_place = f.def(inst.args[0]).is_some_and(|whole| whole.span == inst.span);
            let shape = match inst.op {
                Op::View(ViewOp::Len | ViewOp::Extent { .. } | ViewOp::Infers) => continue,
                Op::View(ViewOp::Shape(shape))
                    if is_in_place && shape.kept + 1 == f.ty(inst.args[0]).rank() =>
                {
                    Some((inst, shape))
                }
                _ => None,
            };
            let form = |shape: Option<(&'f Inst, Shape)>| {
                shape.map(|(inst, shape)| (&inst.args[1..], shape.strided))
            };
            let first = shapes.entry(position).or_insert(shape);
            *first = first.filter(|_| form(*first) == form(shape));
        }
        shapes
    }

    fn formula(&self, value: Value) -> Formula {
        self.within(value, &mut { MOST_PARTS }).unwrap_or(Formula::Unknown)
    }

    fn within(&self, value: Value, parts_left: &mut u32) -> Option<Formula> {
        *parts_left = parts_left.checked_sub(1)?;
        if let Some(known) =
            self.f.constant(value).map(Formula::Constant).or(self.named.get(&value).cloned())
        {
            return Some(known);
        }
        let inst = self.f.def(value)?;
        match inst.op {
            Op::View(ViewOp::Len) if self.f.ty(inst.args[0]).rank() > 1 => None,
            Op::View(ViewOp::Len | ViewOp::Extent { axis: 0 }) => {
                self.wholes.get(&inst.args[0]).copied().map(Formula::Len)
            }
            ref op if op.is_lanewise() => {
                let operands = inst.args.iter().map(|&arg| self.within(arg, parts_left));
                Some(match (op, &operands.collect::<Option<Vec<_>>>()?[..]) {
                    // What an `index` is taken as, once it is known to fit.
                    (Op::And, [param @ Formula::Param(position), Formula::Constant(mask)])
                        if mask.as_int() == i64::MAX.into()
                            && self.f.api().params[*position].ty == PublicType::Index.into() =>
                    {
                        param.clone()
                    }
                    (_, operands) => {
                        Formula::Apply(op.clone(), self.f.elem(value), operands.to_vec())
                    }
                })
            }
            _ => None,
        }
    }
}
