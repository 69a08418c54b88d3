//! The C header.

use super::call::{Call, Parameter, Slice};
use super::names::{self, Scope};
use super::text::{c_comment, items, list};
use crate::ir::{PublicType, Scalar};
use crate::program::Program;

const CONVENTIONS: &str = "\
Each array is a pointer and a count of elements; the pointer may be null when the count is 0.
Results follow as pointers, and are written only on success. A function returns 0, or
non-zero after a run-time error. Arrays may overlap: the result is then what the loops
as written give.";

pub fn header(program: &Program) -> String {
    let stem = program.stem();
    let guard = names::c_service(stem, "H");
    let intro = c_comment(&format!("{}\n\n{CONVENTIONS}", super::origin(program)));
    let kernels = program.module.kernels.iter().map(|kernel| {
        let symbol = names::c_function(stem, &kernel.signature.name);
        c_comment(&kernel.signature.doc) + &prototype(&symbol, &Call::new(kernel, Scope::c))
    });
    let service = |doc, result, name| {
        format!("{}{result}{}(void);\n", c_comment(doc), names::c_service(stem, name))
    };
    let services = [
        service("The tier in use.", "const char *", "isa"),
        service(
            "The message of this thread's latest run-time error, or \"\" if it has had none.\n\
             The text is valid until the thread calls this function again.",
            "const char *",
            "error",
        ),
        service(
            "How often a guard has sent a kernel to slower code.",
            "size_t ",
            "deoptimizations",
        ),
    ];
    let declarations = items(kernels.chain(services));
    format!(
        "{intro}
#ifndef {guard}
#define {guard}

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern \"C\" {{
#endif

{declarations}
#ifdef __cplusplus
}}
#endif

#endif
"
    )
}

fn prototype(symbol: &str, call: &Call<'_>) -> String {
    let mut params = Vec::new();
    for Parameter { name, ty, array } in &call.params {
        let ty = c_type(*ty);
        params.push(match array {
            Some(Slice { mutable: true, len, .. }) => format!("{ty} *{name}, size_t {len}"),
            Some(Slice { len, .. }) => format!("const {ty} *{name}, size_t {len}"),
            None => format!("{ty} {name}"),
        });
    }
    params.extend(call.results.iter().map(|(name, ty)| format!("{} *{name}", c_type(*ty))));
    if params.is_empty() {
        params.push("void".to_owned());
    }
    // C allows no comma after the last parameter.
    list(&format!("int32_t {symbol}("), &params, ");\n").replace(",\n)", ")")
}

fn c_type(ty: PublicType) -> String {
    match ty {
        PublicType::Index => "size_t".to_owned(),
        PublicType::Scalar(Scalar::Bool) => "bool".to_owned(),
        PublicType::Scalar(Scalar::F32) => "float".to_owned(),
        PublicType::Scalar(Scalar::F64) => "double".to_owned(),
        PublicType::Scalar(int) if int.is_signed() => format!("int{}_t", int.bits()),
        PublicType::Scalar(int) => format!("uint{}_t", int.bits()),
    }
}
