//! One kernel's parameters and results, as each layer of the interface spells them.

use super::names::{self, Scope};
use crate::ir::{ArrayId, Function, PublicType};

pub struct Call<'a> {
    pub kernel: &'a Function,
    /// The kernel's name in the private modules.
    pub name: String,
    pub params: Vec<Parameter>,
    /// The pointers that a C caller passes for the results.
    pub results: Vec<(String, PublicType)>,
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
        let results = signature.results.iter().enumerate().map(|(position, &ty)| {
            let several = signature.results.len() > 1;
            let name = if several { format!("result_{position}") } else { "result".to_owned() };
            (claim(scope, &name), ty)
        });
        Self { kernel, name: names::ascii(&signature.name), params, results: results.collect() }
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
        if self.params.iter().any(holds_indices) {
            "#[cfg(target_pointer_width = \"64\")]\n"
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

    pub fn arrays(&self) -> impl Iterator<Item = (&str, &Slice)> {
        self.params.iter().filter_map(|param| Some((param.name.as_str(), param.array.as_ref()?)))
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
