//! The C interface. A call is a quick test for overlap and one jump, into a function of the chosen
//! tier that holds the kernel's body. All else is behind tail calls, so the test needs no stack frame.

use super::call::{Call, arguments, declarations, rust_type, tuple};
use super::names;
use super::text::{block, items, list};
use super::tiers::{Tier, candidates};
use crate::ir::api::{DataType, Passing, list_structs};
use crate::program::Program;

/// The module of the exported functions and all that is behind them, and of `more` items.
pub fn module(
    program: &Program,
    calls: &[Call<'_>],
    tiers: &[Tier],
    overlap: &[Tier],
    more: String,
) -> String {
    let stem = program.stem();
    let kernels = || calls.iter().enumerate();
    let dispatch = |kernel, call: &Call<'_>, function: String| {
        let path = |tier: &Tier| format!("super::{}::{function}", tier.name);
        let head = head("#[inline(always)]\npub ", &call.name, call);
        block("::dslc_runtime::dispatch!", &block(&head, &candidates(tiers, kernel, path)))
    };
    let overlapping = || kernels().filter(|(_, call)| call.can_overlap());
    let entries = kernels().map(|(kernel, call)| dispatch(kernel, call, call.function()));
    let careful_entries =
        overlapping().map(|(kernel, call)| dispatch(kernel, call, careful_name(call)));
    let module = |tier: &Tier, more: Vec<String>| {
        let functions = tier.members(calls).map(|call| with_status(call, tier)).chain(more);
        tier.cfg() + &block(&format!("mod {}", tier.name), &items(functions))
    };
    let optimized = tiers.iter().map(|tier| {
        let own = overlapping().filter(|&(kernel, _)| tier.functions[kernel].is_some());
        module(tier, own.map(|(kernel, call)| careful(kernel, call, tier, overlap)).collect())
    });
    let behind = optimized.chain(overlap.iter().map(|tier| module(tier, Vec::new())));
    let front = [
        IMPORT.to_owned(),
        by_value(calls),
        items(calls.iter().map(|call| exported(stem, call))),
        services(stem),
        more,
        block("mod careful", &items(careful_entries)),
        block("mod entries", &items(entries)),
    ];
    block("mod c", &items(front.into_iter().chain(behind)))
}

const IMPORT: &str = "use ::dslc_runtime::support::c as support;\n";

fn head(start: &str, name: &str, call: &Call<'_>) -> String {
    let open = format!("{start}unsafe extern \"C\" fn {name}(");
    list(&open, &declarations(&call.raw_with_results()), ") -> i32")
}

/// Hands the call on to the function at `path`.
fn forward(path: &str, call: &Call<'_>) -> String {
    list(&format!("{path}("), &arguments(&call.raw_with_results()), ")\n")
}

/// A statement that lists the arrays' memory.
fn regions(module: &str, call: &Call<'_>) -> String {
    let regions = call.arrays().map(|(name, slice)| {
        let kind = if slice.mutable { "mutable" } else { "shared" };
        format!("{module}::Region::{kind}({name}, {})", slice.len)
    });
    list("let regions = [", &regions.collect::<Vec<_>>(), "];\n")
}

/// Hands the call on to one of two functions.
fn choose(condition: &str, then: &str, otherwise: &str, call: &Call<'_>) -> String {
    block(&format!("if {condition}"), &forward(then, call)).trim_end().to_owned()
        + &block(" else", &forward(otherwise, call))
}

fn vouched_for(code: &str) -> String {
    "// SAFETY: the contract is this function's own, and no overlap that matters\n\
     // reaches optimized code.\n"
        .to_owned()
        + &block("unsafe", code)
}

fn exported(stem: &str, call: &Call<'_>) -> String {
    c_function("#[unsafe(no_mangle)]", &names::c_function(stem, &call.kernel.signature.name), call)
}

/// A function as the header declares it.
pub fn c_function(attribute: &str, name: &str, call: &Call<'_>) -> String {
    let fast = format!("entries::{}", call.name);
    let body = if call.can_overlap() {
        let careful = format!("careful::{}", call.name);
        let choice = choose("support::may_conflict(regions)", &careful, &fast, call);
        regions("support", call) + &vouched_for(&choice)
    } else {
        vouched_for(&forward(&fast, call))
    };
    let open = format!("{attribute}\nunsafe extern \"C\" fn {name}(");
    call.cfg().to_owned()
        + &block(&list(&open, &public_params(call), ") -> i32"), &(to_raw(call) + &body))
}

/// As the header declares them.
fn public_params(call: &Call<'_>) -> Vec<String> {
    let mut params = Vec::new();
    for (param, raw) in call.public() {
        let (name, ty) = (&raw.name, layout_type(&param.ty));
        params.push(match &raw.array {
            Some(slice) if !is_by_value(param.passing, &param.ty) => {
                format!("{name}: *{} {ty}", if slice.mutable { "mut" } else { "const" })
            }
            _ => format!("{name}: {ty}"),
        });
        params.extend(
            raw.array
                .iter()
                .filter(|_| param.passing.is_slice())
                .map(|slice| format!("{}: usize", slice.len)),
        );
    }
    params
        .extend(call.outputs.iter().map(|(name, ty)| format!("{name}: *mut {}", layout_type(ty))));
    params
}

/// C passes a fixed array as a pointer.
pub fn is_by_value(passing: Passing, ty: &DataType) -> bool {
    passing == Passing::Value && !matches!(ty, DataType::Array(..))
}

/// Statements that give the names of the tiers' parameters their values.
fn to_raw(call: &Call<'_>) -> String {
    if call.kernel.api().is_plain() {
        return String::new();
    }
    let in_place = call
        .public()
        .filter(|(param, raw)| raw.array.is_some() && is_by_value(param.passing, &param.ty));
    let pointers: String =
        in_place.map(|(_, raw)| format!("let {0} = &raw const {0};\n", raw.name)).collect();
    let results = call.outputs.iter().flat_map(|(name, ty)| {
        ty.scalars().into_iter().map(move |(ty, at)| {
            format!("{name}.wrapping_byte_add({at}).cast::<{}>()", rust_type(ty.into()))
        })
    });
    let values: Vec<_> = call.raw_arguments().into_iter().chain(results).collect();
    pointers
        + &list(
            &format!("let {} = (", tuple(&arguments(&call.raw_with_results()))),
            &values,
            ");\n",
        )
}

/// A type that C passes as it does `ty`, and that needs no crate.
fn layout_type(ty: &DataType) -> String {
    match ty {
        &DataType::Scalar(ty) => rust_type(ty.into()).to_owned(),
        DataType::Complex(part) => format!("DslcPair<{part}>"),
        DataType::Array(element, extent) => format!("[{}; {extent}]", layout_type(element)),
        DataType::Struct(item) => format!("Struct_{}", names::ascii(&item.name)),
        DataType::Tuple(_) => unreachable!("C sees the parts of a tuple"),
    }
}

/// The structs that [`layout_type`] names.
fn by_value(calls: &[Call<'_>]) -> String {
    let mut structs = Vec::new();
    calls
        .iter()
        .flat_map(|call| call.kernel.api().types())
        .for_each(|ty| list_structs(ty, &mut structs));
    let definitions = structs.into_iter().map(|item| {
        // A C `bool` in memory may be any byte.
        let fields = item
            .fields
            .iter()
            .map(|field| format!("::core::mem::MaybeUninit<{}>", layout_type(&field.ty)));
        let fields: Vec<_> = fields.collect();
        list(
            &format!(
                "#[repr(C)]\n#[allow(non_camel_case_types)]\nstruct {}(",
                layout_type(&DataType::Struct(item))
            ),
            &fields,
            ");\n",
        )
    });
    items(
        ["#[repr(C)]\n#[allow(dead_code)]\nstruct DslcPair<T>(T, T);\n".to_owned()]
            .into_iter()
            .chain(definitions),
    )
}

fn careful_name(call: &Call<'_>) -> String {
    format!("careful_{}", call.name)
}

/// Takes a closer look at arrays that touch. What may run in place depends on the tier's own code.
fn careful(kernel: usize, call: &Call<'_>, tier: &Tier, overlap: &[Tier]) -> String {
    // What is proved of one array says nothing of the others in the same records.
    let is_alone =
        |id| call.kernel.owner_of(id).is_some_and(|at| call.kernel.api().params[at].raw.len() == 1);
    let position = |id| call.arrays().position(|(_, slice)| slice.id == id && is_alone(id));
    let pairs = tier.aliasing[kernel].pairs().iter().filter_map(|&(a, b)| {
        let (a, b) = (position(a)?, position(b)?);
        Some(format!("({}, {})", a.min(b), a.max(b)))
    });
    let test = list("super::support::conflict(regions, &[", &pairs.collect::<Vec<_>>(), "])");
    let mut fallbacks = overlap.iter().filter(|other| other.functions[kernel].is_some());
    let own = fallbacks.clone().find(|other| other.target.tier == tier.target.tier);
    let fallback = own.or(fallbacks.next_back()).expect("the last tier has code for any overlap");
    let slow = format!("super::{}::{}", fallback.name, call.function());
    let choice = choose(&test, &slow, &call.function(), call);
    let body = regions("super::support", call) + &vouched_for(&choice);
    block(&head("#[inline(never)]\npub ", &careful_name(call), call), &body)
}

/// A tier's function with the conventions of C. It has the tier's features, so that it can absorb it.
fn with_status(call: &Call<'_>, tier: &Tier) -> String {
    let name = call.function();
    let pointers: Vec<_> = call.results.iter().map(|(name, _)| format!("*{name}")).collect();
    let success = match pointers[..] {
        [] => "Ok(()) => 0,\n".to_owned(),
        _ => block("Ok(values) =>", &format!("{} = values;\n0", tuple(&pointers))),
    };
    let failure = block(
        "Err(super::super::Fault { site, details: [first, second] }) =>",
        &format!("super::support::fail(super::super::sites::{}, site, first, second)", call.name),
    );
    let callee = format!("match super::super::{}::{name}(", tier.name);
    let outcome = block(&list(&callee, &arguments(&call.raw()), ")"), &(success + &failure));
    let body =
        "// SAFETY: the caller vouches for each pointer and count, and dispatch for the CPU.\n"
            .to_owned()
            + &block("unsafe", &outcome);
    let features = tier.features();
    block(&head(&format!("{features}#[inline(never)]\npub "), &name, call), &body)
}

fn services(stem: &str) -> String {
    let text = "*const ::core::ffi::c_char";
    let services = [
        ("isa", text, "support::name_of(super::isa())"),
        ("error", text, "support::last_error()"),
        ("deoptimizations", "usize", "super::deoptimizations()"),
    ];
    items(services.map(|(name, result, body)| {
        let name = names::c_service(stem, name);
        block(&format!("#[unsafe(no_mangle)]\nextern \"C\" fn {name}() -> {result}"), body)
    }))
}
