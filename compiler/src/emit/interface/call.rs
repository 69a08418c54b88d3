//! One kernel's parameters and results, as each layer of the interface spells them.

use super::names::{self, Scope};
use crate::ir::api::{self, DataType, ScalarType};
use crate::ir::{ArrayId, Function, PublicType};

pub struct Call<'a> {
    pub kernel: &'a Function,
    /// The kernel's name in the private modules.
    pub name: String,
    /// Those of the tiers' functions.
    pub params: Vec<Parameter>,
    /// The pointers that a tier's function takes for its results, by C's conventions.
    pub results: Vec<(String, PublicType)>,
    /// The pointers that a C caller passes for the parts of the result.
    pub outputs: Vec<(String, &'a DataType)>,
    /// All of these names.
    pub scope: Scope,
}

pub struct Parameter {
    pub name: String,
    pub ty: PublicType,
    pub array: Option<Slice>,
}

pub struct Slice {
    pub id: ArrayId,
    pub mutable: bool,
    /// The parameter that counts the elements.
    pub len: String,
}

pub const ON_64_BITS: &str = "#[cfg(target_pointer_width = \"64\")]\n";

pub fn has_index(ty: &DataType) -> bool {
    ty.holds(|scalar| scalar == ScalarType::Index)
}

pub fn rust_type(ty: PublicType) -> &'static str {
    match ty {
        PublicType::Scalar(scalar) => scalar.name(),
        PublicType::Index => "usize",
    }
}

/// No type or value, one, or a tuple.
pub fn tuple(members: &[impl AsRef<str>]) -> String {
    match &members.iter().map(AsRef::as_ref).collect::<Vec<_>>()[..] {
        [only] => (*only).to_owned(),
        all => format!("({})", all.join(", ")),
    }
}

impl<'a> Call<'a> {
    /// `claim` makes an identifier of one language. Users' names get the first choice.
    pub fn new(kernel: &'a Function, claim: fn(&mut Scope, &str) -> String) -> Self {
        let (signature, scope) = (&kernel.signature, &mut Scope::default());
        let own: Vec<_> = signature.params.iter().map(|param| claim(scope, &param.name)).collect();
        let params = signature.params.iter().zip(own).map(|(param, name)| {
            let array = param.array.map(|id| Slice {
                id,
                mutable: kernel.array(id).is_mutable(),
                len: claim(scope, &format!("{}_len", param.name)),
            });
            Parameter { name, ty: param.ty, array }
        });
        let params = params.collect();
        let parts = signature.api.result.parts();
        let outputs = parts.iter().enumerate().map(|(position, ty)| {
            let name =
                if parts.len() > 1 { format!("result_{position}") } else { "result".to_owned() };
            (claim(scope, &name), ty)
        });
        let outputs: Vec<_> = outputs.collect();
        let mut results = Vec::new();
        for (name, ty) in &outputs {
            for (position, (scalar, _)) in ty.scalars().into_iter().enumerate() {
                let name = if position == 0 {
                    name.clone()
                } else {
                    claim(scope, &format!("{name}_{position}"))
                };
                results.push((name, scalar.into()));
            }
        }
        Self {
            kernel,
            name: names::ascii(&signature.name),
            params,
            results,
            outputs,
            scope: scope.clone(),
        }
    }

    /// The kernel's function in each tier's module. The prefix keeps it from hiding an intrinsic.
    pub fn function(&self) -> String {
        format!("run_{}", self.name)
    }

    /// The attribute of the public functions. An array of `usize` is one of `index` only where the
    /// two have one size.
    pub fn cfg(&self) -> &'static str {
        let holds_indices =
            |param: &Parameter| param.array.is_some() && param.ty == PublicType::Index;
        let gives_indices =
            |(_, ty): &(_, &DataType)| !matches!(ty, DataType::Scalar(_)) && has_index(ty);
        if self.params.iter().any(holds_indices) || self.outputs.iter().any(gives_indices) {
            ON_64_BITS
        } else {
            ""
        }
    }

    pub fn result_type(&self) -> String {
        tuple(&self.results.iter().map(|&(_, ty)| rust_type(ty)).collect::<Vec<_>>())
    }

    /// The names and types that a tier's function takes: a pointer and a count for each array.
    pub fn raw(&self) -> Vec<(&str, String)> {
        let mut raw = Vec::new();
        for Parameter { name, ty, array } in &self.params {
            let ty = rust_type(*ty);
            match array {
                Some(Slice { mutable, len, .. }) => {
                    let pointer = format!("*{} {ty}", if *mutable { "mut" } else { "const" });
                    raw.extend([(name.as_str(), pointer), (len.as_str(), "usize".to_owned())]);
                }
                None => raw.push((name.as_str(), ty.to_owned())),
            }
        }
        raw
    }

    /// What a C function takes: the same, and a pointer for each result.
    pub fn raw_with_results(&self) -> Vec<(&str, String)> {
        let pointer = |ty| format!("*mut {}", rust_type(ty));
        let results = self.results.iter().map(|(name, ty)| (name.as_str(), pointer(*ty)));
        self.raw().into_iter().chain(results).collect()
    }

    /// Each parameter that callers see, with the first of the tiers' that stand for it. It has that
    /// one's name.
    pub fn public(&self) -> impl Iterator<Item = (&'a api::Parameter, &Parameter)> {
        self.kernel.api().params.iter().map(|param| (param, &self.params[param.raw.start]))
    }

    /// The arguments for [`Self::raw`], where each public name is a scalar or a pointer, and each
    /// slice's count of elements has the name for its length.
    pub fn raw_arguments(&self) -> Vec<String> {
        let mut arguments = Vec::new();
        for (param, Parameter { name, array, .. }) in self.public() {
            let Some(Slice { len, .. }) = array else {
                arguments.push(name.clone());
                continue;
            };
            for raw in &self.params[param.raw.clone()] {
                let each = param.ty.size() * 8 / u64::from(raw.ty.scalar().bits());
                let is_same = param.ty == raw.ty.into();
                arguments.push(if is_same {
                    name.clone()
                } else {
                    format!("{name}.cast::<{}>()", rust_type(raw.ty))
                });
                arguments.push(match (param.passing.is_slice(), each) {
                    (false, _) => each.to_string(),
                    (true, 1) => len.clone(),
                    (true, _) => format!("{len} * {each}"),
                });
            }
        }
        arguments
    }

    /// For each parameter in memory, one array that covers all of it.
    pub fn arrays(&self) -> impl Iterator<Item = (&str, &Slice)> {
        self.public().filter_map(|(_, first)| Some((first.name.as_str(), first.array.as_ref()?)))
    }

    /// Whether a C caller could pass a mutable array that overlaps another.
    pub fn can_overlap(&self) -> bool {
        self.arrays().count() > 1 && self.arrays().any(|(_, slice)| slice.mutable)
    }
}

pub fn declarations(params: &[(&str, String)]) -> Vec<String> {
    params.iter().map(|(name, ty)| format!("{name}: {ty}")).collect()
}

pub fn arguments(params: &[(&str, String)]) -> Vec<String> {
    params.iter().map(|(name, _)| (*name).to_owned()).collect()
}
