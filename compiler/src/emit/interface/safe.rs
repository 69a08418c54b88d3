//! The Rust interface: safe functions over slices.

use super::call::{Call, Parameter, Slice, arguments, declarations, tuple};
use super::data::Spelling;
use super::text::{block, items, list, rust_doc};
use super::tiers::{Tier, candidates};
use crate::ir::api::{self, DataType, Passing, ScalarType};

const WHEN: &str = "On a subscript out of range, a wrong shape, an integer division by zero, \
    a step\nbelow 1 or a false `require`.";

/// A public function `try_NAME`, and the function `NAME` that panics in place of failing.
pub struct Pair<'a> {
    pub name: &'a str,
    pub doc: &'a str,
    pub cfg: &'a str,
    /// The type parameters, each with what follows its name.
    pub generics: Vec<(String, String)>,
    /// Names and types.
    pub params: Vec<(&'a str, String)>,
    pub result: String,
    /// That of `try_NAME`.
    pub body: String,
}

impl<'a> Pair<'a> {
    pub fn of(
        call: &'a Call<'_>,
        spelling: Spelling<'_>,
        params: Vec<(&'a str, String)>,
        body: String,
    ) -> Self {
        let (signature, result) = (&call.kernel.signature, spelling.ty(&call.kernel.api().result));
        Self {
            name: &signature.name,
            doc: &signature.doc,
            cfg: call.cfg(),
            generics: Vec::new(),
            params,
            result,
            body,
        }
    }

    pub fn text(&self) -> String {
        let Self { name, cfg, generics, result, body, .. } = self;
        let (params, passed) = (declarations(&self.params), arguments(&self.params));
        let doc = match self.doc.trim_end() {
            "" => format!("The kernel `{name}`."),
            doc => doc.to_owned(),
        };
        let returns = if result == "()" { ")".to_owned() } else { format!(") -> {result}") };
        let arms = "Ok(result) => result,\nErr(error) => error.raise(),\n";
        let turbofish = angled("::", generics.iter().map(|(name, _)| name.clone()));
        let generics = angled("", generics.iter().map(|(name, bound)| format!("{name}{bound}")));
        let panicking = rust_doc(&format!("{doc}\n\n# Panics\n{WHEN}"))
            + cfg
            + "#[inline]\n#[track_caller]\n"
            + &block(
                &list(&format!("pub fn {name}{generics}("), &params, &returns),
                &block(&list(&format!("match self::try_{name}{turbofish}("), &passed, ")"), arms),
            );
        let fallible = rust_doc(&format!("[`{name}()`], without the panic.\n\n# Errors\n{WHEN}"))
            + cfg
            + "#[inline]\n"
            + &block(
                &list(&format!("pub fn try_{name}{generics}("), &params, &fallible(result)),
                body,
            );
        items([panicking, fallible])
    }
}

/// `start<a, b>`, or nothing for no members.
pub fn angled(start: &str, members: impl Iterator<Item = String>) -> String {
    let members: Vec<_> = members.collect();
    if members.is_empty() { String::new() } else { format!("{start}<{}>", members.join(", ")) }
}

/// Ends the parameters of a function that gives `result` or an error.
pub fn fallible(result: &str) -> String {
    format!(") -> Result<{result}, ::dslc_runtime::Error>")
}

/// A kernel's two public functions.
pub fn functions(call: &Call<'_>, spelling: Spelling<'_>) -> String {
    let params = call
        .public()
        .map(|(param, raw)| (raw.name.as_str(), passed_as(param.passing, spelling.ty(&param.ty))));
    let pointers = call.public().map(|(param, raw)| pointer(param, raw, spelling));
    Pair::of(
        call,
        spelling,
        params.collect(),
        pointers.collect::<String>() + &invocation(call, spelling),
    )
    .text()
}

pub fn passed_as(passing: Passing, ty: String) -> String {
    let borrow = if passing.is_mutable() { "&mut " } else { "&" };
    match passing {
        Passing::Value => ty,
        Passing::Reference { .. } => format!("{borrow}{ty}"),
        Passing::Slice { .. } => format!("{borrow}[{ty}]"),
    }
}

/// A statement that makes of a public parameter what [`Call::raw_arguments`] needs.
pub fn pointer(
    param: &api::Parameter,
    Parameter { name, array, .. }: &Parameter,
    spelling: Spelling<'_>,
) -> String {
    let Some(Slice { mutable, len, .. }) = array else {
        let is_half =
            matches!(param.ty, DataType::Scalar(ScalarType::Half(_))) && !spelling.is_standalone;
        return if is_half { format!("let {name} = {name}.to_bits();\n") } else { String::new() };
    };
    let (method, kind) = if *mutable { ("as_mut_ptr", "mut") } else { ("as_ptr", "const") };
    match param.passing {
        Passing::Slice { .. } => {
            format!("let ({len}, {name}) = ({name}.len(), {name}.{method}());\n")
        }
        Passing::Reference { .. } => format!("let {name} = &raw {kind} *{name};\n"),
        Passing::Value => format!("let {name} = &raw const {name};\n"),
    }
}

/// Calls the kernel with [`Call::raw_arguments`], and gives the public `Result`.
pub fn invocation(call: &Call<'_>, spelling: Spelling<'_>) -> String {
    let scalar = |position| {
        if call.results.len() == 1 { "result".to_owned() } else { format!("result.{position}") }
    };
    let mut scalars = (0..).map(scalar);
    let parts: Vec<_> = call
        .outputs
        .iter()
        .map(|(_, ty)| spelling.value(ty, scalars.by_ref().take(ty.scalars().len())))
        .collect();
    let result = if call.kernel.api().is_plain() || parts.is_empty() {
        "result".to_owned()
    } else {
        tuple(&parts)
    };
    let arms = format!(
        "Ok(result) => Ok({result}),\n\
         Err(fault) => Err(::dslc_runtime::support::error(\n    \
         tiers::sites::{},\n    fault.site,\n    fault.details,\n)),\n",
        call.name
    );
    "// SAFETY: each pointer and count is an argument's, and a mutable one overlaps no other.\n"
        .to_owned()
        + &block(
            &list(
                &format!("match unsafe {{ tiers::entries::{}(", call.name),
                &call.raw_arguments(),
                ") }",
            ),
            &arms,
        )
}

/// The module of functions that jump to the chosen tier.
pub fn entries(calls: &[Call<'_>], tiers: &[Tier]) -> String {
    let entries = calls.iter().enumerate().map(|(position, call)| {
        let path = |tier: &Tier| format!("super::{}::{}", tier.name, call.function());
        let head = list(
            &format!("pub unsafe fn {}(", call.name),
            &declarations(&call.raw()),
            &format!(") -> Result<{}, super::Fault>", call.result_type()),
        );
        let function =
            block(&format!("#[inline(always)]\n{head}"), &candidates(tiers, position, path));
        block("::dslc_runtime::dispatch!", &function)
    });
    block("pub mod entries", &items(entries))
}

/// What the Rust interface tells about the whole file.
pub const SERVICES: &str = "\
/// How the kernels of this file run.
pub mod dispatch {
    /// The tier in use. It is `Isa::current()`, unless the file was compiled without that.
    pub fn isa() -> ::dslc_runtime::Isa {
        super::tiers::isa()
    }

    /// How often a guard has sent one of these kernels to slower code, on any thread.
    pub fn deoptimizations() -> usize {
        super::tiers::deoptimizations()
    }
}
";
