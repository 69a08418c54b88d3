//! A kernel as its callers see it, as plain data: every interface is made from this.
//!
//! The code of a kernel takes only scalars and flat arrays, its [`Signature::params`]. Any other
//! parameter is passed as one array for each type of scalar in it, all over the same memory. The
//! source reaches each byte through one of them alone, so they do not alias as long as no pass writes
//! the gaps between the elements that the source does.

use std::ops::Range;
use std::sync::Arc;

pub use dslc_dsl::data::{
    DataType, Field, Generic, Leaf, NamedConstant, Passing, Struct, Type as ScalarType,
};

pub use super::formula::Formula;
use super::{Array, ArrayId, Function, Param, PublicType, Signature, Storage};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Api {
    pub params: Vec<Parameter>,
    /// Its scalars are [`Signature::results`].
    pub result: DataType,
    /// Each follows from the arguments and from those before it.
    pub inferred: Vec<Inferred>,
    pub generic: Option<Generic>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    /// Of a slice, the elements' type.
    pub ty: DataType,
    pub passing: Passing,
    /// Its positions in [`Signature::params`].
    pub raw: Range<usize>,
    /// Empty unless it is a slice that declares one. The kernel then touches no gap in it.
    pub shape: Vec<Axis>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    pub extent: Formula,
    /// In elements. Without one, an axis steps over all of the next, and the last over one element.
    pub stride: Option<Formula>,
}

/// An extent that is no parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inferred {
    pub name: String,
    pub value: Formula,
}

impl From<ScalarType> for PublicType {
    fn from(ty: ScalarType) -> Self {
        if ty == ScalarType::Index { Self::Index } else { Self::Scalar(ty.scalar()) }
    }
}

impl From<PublicType> for DataType {
    fn from(ty: PublicType) -> Self {
        Self::Scalar(match ty {
            PublicType::Index => ScalarType::Index,
            PublicType::Scalar(scalar) => ScalarType::Scalar(scalar),
        })
    }
}

impl Parameter {
    /// Whether the code takes it as a scalar, and not as arrays.
    pub fn is_scalar(&self) -> bool {
        self.passing == Passing::Value && !self.has_records()
    }

    pub fn has_records(&self) -> bool {
        !matches!(self.ty, DataType::Scalar(_))
    }

    /// The type of each of its raw parameters.
    pub fn raw_types(&self) -> Vec<PublicType> {
        let mut types = Vec::new();
        for ty in self.ty.leaves().iter().map(|leaf| leaf.ty.into()) {
            types.extend((!types.contains(&ty)).then_some(ty));
        }
        types
    }

    /// The position in [`Signature::params`] of the array that holds scalars of this type.
    pub fn raw_for(&self, ty: ScalarType) -> usize {
        let position = self.raw_types().iter().position(|&raw| raw == ty.into());
        self.raw.start + position.expect("the type is that of a leaf")
    }
}

impl Api {
    /// The API of a kernel that callers see as its code is.
    pub fn plain(signature: &Signature, arrays: &[Array]) -> Self {
        let results = signature.results.iter().map(|&ty| ty.into()).collect();
        let mut api = Self { result: DataType::of_parts(results), ..Self::default() };
        for Param { name, ty, array } in &signature.params {
            let is_mutable = |id: ArrayId| arrays.get(id.0 as usize).is_some_and(Array::is_mutable);
            let passing =
                array.map_or(Passing::Value, |id| Passing::Slice { mutable: is_mutable(id) });
            api.add_param(name.clone(), (*ty).into(), passing);
        }
        api
    }

    /// Whether [`Self::plain`] would give it, but for its shapes.
    pub fn is_plain(&self) -> bool {
        let is_plain = |ty: &DataType| matches!(*ty, DataType::Scalar(ty) if !matches!(ty, ScalarType::Half(_)));
        let has_reference =
            self.params.iter().any(|param| matches!(param.passing, Passing::Reference { .. }));
        self.types().all(is_plain)
            && !has_reference
            && self.inferred.is_empty()
            && self.generic.is_none()
    }

    pub fn add_param(&mut self, name: String, ty: DataType, passing: Passing) {
        let start = self.params.last().map_or(0, |last| last.raw.end);
        let mut param = Parameter { name, ty, passing, raw: start..start, shape: Vec::new() };
        param.raw.end += param.raw_types().len();
        self.params.push(param);
    }

    /// Those of the parameters, and then of the result's parts.
    pub fn types(&self) -> impl Iterator<Item = &DataType> {
        self.params.iter().map(|param| &param.ty).chain(self.result.parts())
    }

    /// Each parameter as the kernel language declares it.
    pub fn declarations(&self) -> Vec<String> {
        let axis = |axis: &Axis| {
            let stride =
                axis.stride.iter().map(|stride| format!(" stride {}", stride.describe(self)));
            axis.extent.describe(self) + &stride.collect::<String>()
        };
        let declarations =
            self.params.iter().map(|Parameter { name, ty, passing, shape, .. }| {
                let borrow = if passing.is_mutable() { "&mut " } else { "&" };
                match passing {
                    Passing::Value => format!("{name}: {ty}"),
                    Passing::Reference { .. } => format!("{name}: {borrow}{ty}"),
                    Passing::Slice { .. } if shape.is_empty() => format!("{name}: {borrow}[{ty}]"),
                    Passing::Slice { .. } => {
                        format!(
                            "{name}: {borrow}[{ty}; {}]",
                            shape.iter().map(axis).collect::<Vec<_>>().join(", ")
                        )
                    }
                }
            });
        declarations.collect()
    }

    /// What the kernel's code takes and gives: its parameters, their arrays, and its results.
    pub fn raw(&self) -> (Vec<Param>, Vec<Array>, Vec<PublicType>) {
        let mut names: rustc_hash::FxHashSet<_> =
            self.params.iter().map(|param| param.name.clone()).collect();
        let (mut params, mut arrays) = (Vec::new(), Vec::new());
        for param in &self.params {
            for (position, ty) in param.raw_types().into_iter().enumerate() {
                let mut name = param.name.clone();
                while position > 0 && !names.insert(name.clone()) {
                    name = format!("{name}_{}", ty.scalar());
                }
                let array = (!param.is_scalar()).then(|| {
                    let storage = Storage::Param { mutable: param.passing.is_mutable() };
                    arrays.push(Array { name: param.name.clone(), elem: ty.scalar(), storage });
                    ArrayId(arrays.len() as u32 - 1)
                });
                params.push(Param { name, ty, array });
            }
        }
        (params, arrays, self.result.scalars().into_iter().map(|(ty, _)| ty.into()).collect())
    }
}

impl Function {
    pub fn api(&self) -> &Api {
        &self.signature.api
    }

    /// The position in [`Api::params`] of the parameter that an array belongs to.
    pub fn owner_of(&self, array: ArrayId) -> Option<usize> {
        let raw = self.signature.params.iter().position(|param| param.array == Some(array))?;
        self.api().params.iter().position(|param| param.raw.contains(&raw))
    }
}

/// Appends the structs in `ty` that `list` lacks, each after those that it holds.
pub fn list_structs(ty: &DataType, list: &mut Vec<Arc<Struct>>) {
    match ty.without_arrays().0 {
        DataType::Tuple(parts) => parts.iter().for_each(|part| list_structs(part, list)),
        DataType::Struct(found) if !list.iter().any(|listed| Arc::ptr_eq(listed, found)) => {
            found.fields.iter().for_each(|field| list_structs(&field.ty, list));
            list.push(found.clone());
        }
        _ => {}
    }
}
