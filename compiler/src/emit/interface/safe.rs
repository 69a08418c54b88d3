//! The Rust interface: safe functions over slices.

use super::call::{Call, Parameter, Slice, declarations, rust_type};
use super::text::{block, items, list, rust_doc};
use super::tiers::{Tier, candidates};

const WHEN: &str = "On a subscript out of range, a wrong shape, an integer division by zero, \
    a step\nbelow 1 or a false `require`.";

/// A kernel's two public functions.
pub fn functions(call: &Call<'_>) -> String {
    let (name, private) = (&call.kernel.signature.name, &call.name);
    let result = call.result_type();
    let params: Vec<_> = call.params.iter().map(declaration).collect();
    let passed: Vec<_> = call.params.iter().map(|param| param.name.clone()).collect();

    let doc = match call.kernel.signature.doc.trim_end() {
        "" => format!("The kernel `{name}`."),
        doc => doc.to_owned(),
    };
    let returns = if call.results.is_empty() { ")".to_owned() } else { format!(") -> {result}") };
    let arms = "Ok(result) => result,\nErr(error) => error.raise(),\n";
    let panicking = rust_doc(&format!("{doc}\n\n# Panics\n{WHEN}"))
        + call.cfg()
        + "#[inline]\n#[track_caller]\n"
        + &block(
            &list(&format!("pub fn {name}("), &params, &returns),
            &block(&list(&format!("match self::try_{name}("), &passed, ")"), arms),
        );

    let raw: Vec<_> = call.params.iter().map(raw_arguments).collect();
    let arms = format!(
        "Ok(result) => Ok(result),\n\
         Err(fault) => Err(::dslc_runtime::support::error(\n    \
             tiers::sites::{private},\n    fault.site,\n    fault.details,\n)),\n"
    );
    let body =
        "// SAFETY: each pointer and count is a slice's, and a mutable one overlaps no other.\n"
            .to_owned()
            + &block(
                &list(&format!("match unsafe {{ tiers::entries::{private}("), &raw, ") }"),
                &arms,
            );
    let returns = format!(") -> Result<{result}, ::dslc_runtime::Error>");
    let fallible = rust_doc(&format!("[`{name}()`], without the panic.\n\n# Errors\n{WHEN}"))
        + call.cfg()
        + "#[inline]\n"
        + &block(&list(&format!("pub fn try_{name}("), &params, &returns), &body);

    items([panicking, fallible])
}

fn declaration(Parameter { name, ty, array }: &Parameter) -> String {
    let ty = rust_type(*ty);
    match array {
        Some(Slice { mutable: true, .. }) => format!("{name}: &mut [{ty}]"),
        Some(_) => format!("{name}: &[{ty}]"),
        None => format!("{name}: {ty}"),
    }
}

fn raw_arguments(Parameter { name, array, .. }: &Parameter) -> String {
    match array {
        Some(Slice { mutable: true, .. }) => format!("{name}.as_mut_ptr(), {name}.len()"),
        Some(_) => format!("{name}.as_ptr(), {name}.len()"),
        None => name.clone(),
    }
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
