//! The Rust types of a file's data, and the module of its structs and constants.

use std::collections::HashMap;

use dslc_dsl::Half;

use super::call::{ON_64_BITS, has_index, rust_type};
use super::text::{block, items, list, rust_doc};
use crate::emit::rust::untyped;
use crate::ir::Number;
use crate::ir::api::{DataType, NamedConstant, ScalarType, Struct};
use crate::program::Program;

/// The module that holds the structs and constants. It is one of its own, so that their names hide
/// nothing that generated code uses.
pub const MODULE: &str = "dslc_data";

/// Spells types and values, wherever [`MODULE`] is in scope.
#[derive(Clone, Copy)]
pub struct Spelling<'a> {
    pub program: &'a Program,
    /// There are no crates: a half float is its bits, and `Complex` is the module's own.
    pub is_standalone: bool,
}

impl Spelling<'_> {
    pub fn ty(self, ty: &DataType) -> String {
        self.generic_ty(ty, None)
    }

    /// With a type parameter in place of the scalar type, if one is given.
    pub fn generic_ty(self, ty: &DataType, scalar: Option<&str>) -> String {
        match (ty, scalar) {
            (DataType::Scalar(_), Some(parameter)) => parameter.to_owned(),
            (DataType::Scalar(ScalarType::Half(half)), _) if !self.is_standalone => {
                format!("::dslc_runtime::half::{}", half.name())
            }
            (&DataType::Scalar(ty), _) => rust_type(ty.into()).to_owned(),
            (DataType::Complex(part), _) => {
                format!("{}<{}>", self.complex(), scalar.unwrap_or(part.name()))
            }
            (DataType::Array(element, extent), _) => {
                format!("[{}; {extent}]", self.generic_ty(element, scalar))
            }
            (DataType::Struct(item), _) => format!("{MODULE}::{}", item.name),
            (DataType::Tuple(parts), _) => format!(
                "({})",
                parts.iter().map(|part| self.ty(part)).collect::<Vec<_>>().join(", ")
            ),
        }
    }

    fn complex(self) -> String {
        if self.is_standalone {
            format!("{MODULE}::Complex")
        } else {
            "::dslc_runtime::num_complex::Complex".into()
        }
    }

    /// The value with these scalars, of which a half float is its bits.
    pub fn value(self, ty: &DataType, scalars: impl Iterator<Item = String>) -> String {
        self.value_at(
            ty,
            0,
            &ty.scalars().into_iter().map(|(_, offset)| offset).zip(scalars).collect(),
        )
    }

    fn value_at(self, ty: &DataType, offset: u64, scalars: &HashMap<u64, String>) -> String {
        let scalar = |at: u64| &scalars[&(offset + at)];
        match ty {
            DataType::Scalar(ScalarType::Half(_)) if !self.is_standalone => {
                format!("{}::from_bits({})", self.ty(ty), scalar(0))
            }
            DataType::Scalar(_) => scalar(0).clone(),
            DataType::Complex(_) => {
                format!("{} {{ re: {}, im: {} }}", self.complex(), scalar(0), scalar(ty.size() / 2))
            }
            DataType::Array(element, extent) => {
                let size = element.size();
                let elements: Vec<_> = (0..*extent)
                    .map(|k| self.value_at(element, offset + k * size, scalars))
                    .collect();
                let per_line = if let DataType::Scalar(_) = **element { 8 } else { 1 };
                list(
                    "[",
                    &elements.chunks(per_line).map(|line| line.join(", ")).collect::<Vec<_>>(),
                    "]",
                )
            }
            DataType::Struct(item) if self.program.extern_types.contains_key(&item.name) => {
                let writes = ty.scalars().into_iter().map(|(ty, at)| {
                    format!(
                        "start.byte_add({at}).cast::<{}>().write({});\n",
                        rust_type(ty.into()),
                        scalar(at)
                    )
                });
                let body = format!(
                    "let mut value = ::core::mem::zeroed::<{}>();\nlet start = &raw mut value;\n{}value",
                    self.ty(ty),
                    writes.collect::<String>()
                );
                let safety = "// SAFETY: the type takes any bytes, and has the struct's size and alignment.\n";
                block("", &(safety.to_owned() + &block("unsafe", &body))).trim().to_owned()
            }
            DataType::Struct(item) => {
                let fields = item.layout().map(|(field, at)| {
                    format!("{}: {}", field.name, self.value_at(&field.ty, offset + at, scalars))
                });
                list(&format!("{} {{ ", self.ty(ty)), &fields.collect::<Vec<_>>(), " }")
            }
            DataType::Tuple(_) => unreachable!("a tuple is made of its parts"),
        }
    }

    /// Those that callers see. A name with small letters would turn their variables into patterns.
    fn constants(&self) -> impl Iterator<Item = &NamedConstant> {
        self.program.module.constants.iter().filter(|constant| {
            let is_capitals = constant.name.contains(char::is_uppercase)
                && !constant.name.contains(char::is_lowercase);
            is_capitals && indices(constant).all(|index| index >= 0)
        })
    }

    /// Whether callers see a type that passes the test.
    fn uses(self, test: impl Fn(&DataType) -> bool) -> bool {
        let module = &self.program.module;
        let structs = module
            .structs
            .iter()
            .filter(|item| !self.program.extern_types.contains_key(&item.name));
        let fields = structs.flat_map(|item| &item.fields).map(|field| &field.ty);
        let constants = self.constants().map(|constant| &constant.ty);
        let mut types = module
            .kernels
            .iter()
            .flat_map(|kernel| kernel.api().types())
            .chain(fields)
            .chain(constants);
        types.any(|ty| test(ty.without_arrays().0))
    }

    fn uses_complex(self) -> bool {
        self.uses(|ty| matches!(ty, DataType::Complex(_)))
    }

    /// Items that stop the build if the runtime lacks a feature.
    pub fn requirements(self) -> String {
        let is_half = |ty: &DataType| {
            matches!(ty, DataType::Scalar(ScalarType::Half(Half::F16 | Half::Bf16)))
        };
        let needs = [
            (self.uses(is_half), "if_half, \"half\", \"half floats\""),
            (self.uses_complex(), "if_num_complex, \"num-complex\", \"`Complex`\""),
        ];
        needs
            .iter()
            .filter(|need| need.0)
            .map(|need| format!("::dslc_runtime::require_feature!({});\n", need.1))
            .collect()
    }

    pub fn module(self) -> String {
        let complex = (self.is_standalone && self.uses_complex()).then(|| {
            format!("/// A complex number.\n{DERIVES}pub struct Complex<T> {{\n    /// The real part.\n    pub re: T,\n    /// The imaginary part.\n    pub im: T,\n}}\n")
        });
        let structs = self.program.module.structs.iter().map(|item| self.structure(item));
        let constants = self.constants().map(|constant| self.constant(constant));
        let body = items([import()].into_iter().chain(complex).chain(structs).chain(constants));
        block(
            &format!("#[allow(non_camel_case_types, clippy::all)]\npub(super) mod {MODULE}"),
            &body,
        )
    }

    fn structure(self, item: &std::sync::Arc<Struct>) -> String {
        let (name, ty) = (&item.name, DataType::Struct(item.clone()));
        let mut tests = vec![format!("::core::mem::size_of::<{name}>() == {}", ty.size())];
        let (definition, complaint) = if let Some(path) = self.program.extern_types.get(name) {
            tests.push(format!(
                "::core::mem::align_of::<{name}>() >= ::core::mem::align_of::<u{}>()",
                8 * ty.align()
            ));
            let bytemuck =
                if self.is_standalone { "::bytemuck" } else { "::dslc_runtime::bytemuck" };
            let is_pod = format!(
                "const _: () = {{\n    const fn is_pod<T: {bytemuck}::Pod>() {{}}\n    is_pod::<{name}>();\n}};\n"
            );
            let complaint = format!(
                "`{path}` must have the {} bytes of the struct `{name}`, and at least its alignment",
                ty.size()
            );
            (format!("pub type {name} = {path};\n{is_pod}"), complaint)
        } else {
            tests.extend(item.layout().map(|(field, at)| {
                format!("::core::mem::offset_of!({name}, {}) == {at}", field.name)
            }));
            let fields = item.fields.iter().map(|field| {
                documented(&field.doc, "field", &field.name)
                    + &format!("pub {}: {},\n", field.name, self.ty(&field.ty))
            });
            let complaint =
                format!("the struct `{name}` has another layout here than in its kernels");
            (
                DERIVES.to_owned()
                    + &block(&format!("pub struct {name}"), &fields.collect::<String>()),
                complaint,
            )
        };
        let cfg = if has_index(&ty) { ON_64_BITS } else { "" };
        let assertion = list(
            "const _: () = assert!(",
            &[tests.join("\n        && "), format!("{complaint:?}")],
            ");\n",
        );
        documented(&item.doc, "struct", name) + &definition + cfg + &assertion
    }

    fn constant(self, constant: &NamedConstant) -> String {
        let NamedConstant { name, doc, ty, scalars } = constant;
        let is_wide = indices(constant).any(|index| index > u32::MAX.into())
            || ty.as_struct().is_some() && has_index(ty);
        let scalars = ty.scalars().into_iter().zip(scalars).map(|((ty, _), scalar)| match ty {
            ScalarType::Index => scalar.bits.to_string(),
            _ => untyped(Number::from_bits(scalar.ty, scalar.bits)),
        });
        let cfg = if is_wide { ON_64_BITS } else { "" };
        documented(doc, "constant", name)
            + &format!("{cfg}pub const {name}: {} = {};\n", self.ty(ty), self.value(ty, scalars))
    }
}

const DERIVES: &str = "#[derive(Clone, Copy, Debug, PartialEq)]\n#[repr(C)]\n";

/// Brings [`MODULE`] into scope, in a module beside it.
pub fn import() -> String {
    format!("#[allow(unused_imports)]\nuse super::{MODULE};\n")
}

fn indices(constant: &NamedConstant) -> impl Iterator<Item = i128> {
    let scalars = constant.ty.scalars().into_iter().zip(&constant.scalars);
    scalars.filter(|((ty, _), _)| *ty == ScalarType::Index).map(|(_, scalar)| scalar.int())
}

fn documented(doc: &str, kind: &str, name: &str) -> String {
    if doc.trim().is_empty() {
        format!("/// The {kind} `{name}`.\n")
    } else {
        rust_doc(doc.trim_end())
    }
}
