//! The C header.

use std::sync::Arc;

use super::c_entries::is_by_value;
use super::call::{Call, Parameter, has_index};
use super::names::{self, Scope};
use super::text::{block, c_comment, items, list};
use super::threads;
use crate::ir::api::{DataType, Passing, ScalarType, Struct};
use crate::ir::{PublicType, Scalar};
use crate::program::Program;

const CONVENTIONS: &str = "\
Each array is a pointer and a count of elements; the pointer may be null when the count is 0.
Results follow as pointers, and are written only on success. A function returns 0, or
non-zero after a run-time error. Arrays may overlap: the result is then what the loops
as written give.";

const COMPLEX: &str = "\
#ifndef DSLC_COMPLEX
#define DSLC_COMPLEX
/** These lie in memory as C's and C++'s own complex types do. */
typedef struct dslc_complex_f32 { float re, im; } dslc_complex_f32;
typedef struct dslc_complex_f64 { double re, im; } dslc_complex_f64;
#endif
";

const ASSERTION: &str = "\
#ifndef DSLC_ASSERT
#if defined(__cplusplus)
#define DSLC_ASSERT(name, condition) static_assert(condition, #name)
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define DSLC_ASSERT(name, condition) _Static_assert(condition, #name)
#else
#define DSLC_ASSERT(name, condition) typedef char name[(condition) ? 1 : -1]
#endif
#endif
";

pub fn header(program: &Program) -> String {
    let stem = program.stem();
    let guard = names::c_service(stem, "H");
    let intro = c_comment(&format!("{}\n\n{CONVENTIONS}", super::origin(program)));
    let kernels = program.module.kernels.iter().map(|kernel| {
        let symbol = names::c_function(stem, &kernel.signature.name);
        c_comment(&kernel.signature.doc) + &prototype(stem, &symbol, &Call::new(kernel, Scope::c))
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
    let structs = &program.module.structs;
    let fields = structs.iter().flat_map(|item| &item.fields).map(|field| &field.ty);
    let mut types =
        program.module.kernels.iter().flat_map(|kernel| kernel.api().types()).chain(fields);
    let shared = [
        types.any(|ty| matches!(ty.without_arrays().0, DataType::Complex(_))).then_some(COMPLEX),
        (!structs.is_empty()).then_some(ASSERTION),
    ];
    let types = shared
        .into_iter()
        .flatten()
        .map(str::to_owned)
        .chain(structs.iter().map(|item| typedef(stem, item)));
    let threads = threads::are_used(program).then(|| threads::declarations(stem));
    let declarations = items(types.chain(kernels).chain(services).chain(threads));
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

fn typedef(stem: &str, item: &Arc<Struct>) -> String {
    let (name, ty, mut scope) =
        (names::c_function(stem, &item.name), DataType::Struct(item.clone()), Scope::default());
    let (mut fields, mut tests) = (String::new(), vec![format!("sizeof({name}) == {}", ty.size())]);
    for (field, offset) in item.layout() {
        let member = scope.c(&field.name);
        fields += &format!("{}{};\n", c_comment(&field.doc), declaration(stem, &field.ty, &member));
        tests.push(format!("offsetof({name}, {member}) == {offset}"));
    }
    let mut condition = tests.join("\n    && ");
    if has_index(&ty) {
        // The library then has no function that takes it.
        condition = format!("sizeof(size_t) != 8 || ({condition})");
    }
    let definition = block(&format!("typedef struct {name}"), &fields);
    format!(
        "{}{} {name};\nDSLC_ASSERT(dslc_layout_of_{name},\n    {condition});\n",
        c_comment(&item.doc),
        definition.trim_end()
    )
}

/// Declares `declarator`, which may start with `*`, to have this type.
fn declaration(stem: &str, ty: &DataType, declarator: &str) -> String {
    let (element, shape) = ty.without_arrays();
    let element = match element {
        DataType::Scalar(ScalarType::Half(half)) => format!("uint16_t /* {} */", half.name()),
        &DataType::Scalar(ty) => c_type(ty.into()),
        DataType::Complex(part) => format!("dslc_complex_{part}"),
        other => names::c_function(stem, &other.to_string()),
    };
    let extents: String = shape.iter().map(|extent| format!("[{extent}]")).collect();
    if declarator.starts_with('*') && !shape.is_empty() {
        format!("{element} ({declarator}){extents}")
    } else {
        format!("{element} {declarator}{extents}")
    }
}

fn prototype(stem: &str, symbol: &str, call: &Call<'_>) -> String {
    let mut params = Vec::new();
    for (param, Parameter { name, array, .. }) in call.public() {
        let qualifier = if param.passing.is_mutable() || is_by_value(param.passing, &param.ty) {
            ""
        } else {
            "const "
        };
        let star = if param.passing == Passing::Value { "" } else { "*" };
        let len = array
            .iter()
            .filter(|_| param.passing.is_slice())
            .map(|slice| format!(", size_t {}", slice.len));
        params.push(format!(
            "{qualifier}{}{}",
            declaration(stem, &param.ty, &format!("{star}{name}")),
            len.collect::<String>()
        ));
    }
    params.extend(call.outputs.iter().map(|(name, ty)| {
        let star = if let DataType::Array(..) = ty { "" } else { "*" };
        declaration(stem, ty, &format!("{star}{name}"))
    }));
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
