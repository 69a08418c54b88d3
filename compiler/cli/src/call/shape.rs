//! The declared shapes of array parameters, for the arguments that are known.

use std::fmt;

use dslc::ir::api::{Api, DataType, Formula};
use dslc::ir::{Number, Scalar};

use super::data::{self, Data};

pub struct Shape {
    pub extents: Vec<usize>,
    /// For each axis, its stride if it declares one.
    strides: Vec<Option<usize>>,
    /// Enough elements for the shape; without strides, the only length that fits it.
    pub len: usize,
}

/// What shapes are worked out from.
#[derive(Clone)]
pub struct Known<'a> {
    api: &'a Api,
    /// For each parameter, its value if it is a scalar and its length if it is a slice.
    pub params: Vec<Option<Number>>,
    pub inferred: Vec<Option<Number>>,
}

pub fn index(value: usize) -> Number {
    Number::int(Scalar::I64, value as i128)
}

impl<'a> Known<'a> {
    /// `shapes` are those of the arguments that have rows of their own.
    pub fn new(api: &'a Api, arguments: &[Option<Data>], shapes: &[Option<Vec<usize>>]) -> Self {
        let params = arguments.iter().map(|data| match data.as_ref()? {
            data if data.is_slice => Some(index(data.len())),
            Data { ty: DataType::Scalar(ty), bytes, .. } => Some(data::load(ty.scalar(), bytes)),
            _ => None,
        });
        let mut known =
            Self { api, params: params.collect(), inferred: vec![None; api.inferred.len()] };
        // The kernel may infer an extent from an output that is left out, while an input tells it too.
        let next = |known: &Self| {
            let mut open = (0..api.inferred.len()).filter(|&k| known.inferred[k].is_none());
            open.find_map(|k| {
                Some((
                    k,
                    known.evaluate(&api.inferred[k].value).or_else(|| known.deduce(k, shapes))?,
                ))
            })
        };
        while let Some((position, value)) = next(&known) {
            known.inferred[position] = Some(value);
        }
        known
    }

    fn evaluate(&self, formula: &Formula) -> Option<Number> {
        formula.evaluate(&|name| match *name {
            Formula::Param(position) | Formula::Len(position) => self.params[position],
            Formula::Inferred(position) => self.inferred[position],
            _ => None,
        })
    }

    /// The value of an inferred extent with which some argument has its shape.
    fn deduce(&self, inferred: usize, shapes: &[Option<Vec<usize>>]) -> Option<Number> {
        self.api.params.iter().zip(shapes).enumerate().find_map(|(position, (param, own))| {
            if param.shape.iter().any(|axis| axis.stride.is_some()) {
                return None;
            }
            let mut axes = param.shape.iter().zip(own.iter().flatten());
            if let Some((_, &extent)) =
                axes.find(|(axis, _)| axis.extent == Formula::Inferred(inferred))
            {
                return Some(index(extent));
            }
            let len_for = |value: usize| {
                let mut known = self.clone();
                known.inferred[inferred] = Some(index(value));
                known.shape(position).map(|shape| shape.len)
            };
            // Lengths grow with an extent, so the bits of the greatest one that fits come from the top.
            let len = Some(self.params[position]?.as_int() as usize);
            let fits = |value: usize| len_for(value).is_some_and(|needed| Some(needed) <= len);
            let value = (0..32).rev().fold(0, |value, bit| {
                if fits(value | 1 << bit) { value | 1 << bit } else { value }
            });
            (len_for(value) == len && len_for(value + 1) > len).then(|| index(value))
        })
    }

    /// `None` if the parameter declares no shape, or what is known gives it none.
    pub fn shape(&self, position: usize) -> Option<Shape> {
        let number = |formula| usize::try_from(self.evaluate(formula)?.as_int()).ok();
        let (mut extents, mut strides, mut packed, mut len, mut reach) =
            (Vec::new(), Vec::new(), 1_usize, 0, 1_usize);
        for axis in self.api.params[position].shape.iter().rev() {
            let (extent, stride) = (
                number(&axis.extent)?,
                axis.stride.as_ref().map_or(Some(None), |stride| number(stride).map(Some))?,
            );
            let step = stride.unwrap_or(packed);
            packed = extent.checked_mul(step)?;
            (len, reach) = (len.max(packed), reach.checked_add(packed.saturating_sub(step))?);
            extents.insert(0, extent);
            strides.insert(0, stride);
        }
        let len = if extents.contains(&0) { 0 } else { len.max(reach) };
        (!extents.is_empty()).then_some(Shape { extents, strides, len })
    }

    /// Fails if an argument has rows of its own, and they are not those that its parameter declares.
    /// A flat one is the array's memory, whose length the kernel itself checks.
    pub fn check(&self, shapes: &[Option<Vec<usize>>]) -> Result<(), String> {
        for (position, (param, own)) in self.api.params.iter().zip(shapes).enumerate() {
            if let (Some(own), Some(declared)) = (own, self.shape(position))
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
}

impl Shape {
    /// Whether a dense array with the extents `own` has each element where this shape looks for
    /// it. Behind a stride, its rows include the gaps.
    fn describes(&self, own: &[usize]) -> bool {
        let fits = |axis: usize| match axis.checked_sub(1).and_then(|outer| self.strides[outer]) {
            Some(stride) => {
                own[axis..].iter().product::<usize>() == stride && own[axis] >= self.extents[axis]
            }
            None => own[axis] == self.extents[axis],
        };
        own.len() == self.extents.len()
            && (0..own.len()).all(fits)
            && matches!(self.strides.last(), Some(None | Some(1)))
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
