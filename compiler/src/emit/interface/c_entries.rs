//! The C interface. A call is a quick test for overlap and one jump, into a function of the chosen
//! tier that holds the kernel's body. All else is behind tail calls, so the test needs no stack frame.

use super::call::{Call, arguments, declarations, tuple};
use super::names;
use super::text::{block, items, list};
use super::tiers::{Tier, candidates};

/// The module of the exported functions and all that is behind them.
pub fn module(stem: &str, calls: &[Call<'_>], tiers: &[Tier], overlap: &[Tier]) -> String {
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
        items(calls.iter().map(|call| exported(stem, call))),
        services(stem),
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
    let fast = format!("entries::{}", call.name);
    let body = if call.can_overlap() {
        let careful = format!("careful::{}", call.name);
        let choice = choose("support::may_conflict(regions)", &careful, &fast, call);
        regions("support", call) + &vouched_for(&choice)
    } else {
        vouched_for(&forward(&fast, call))
    };
    let symbol = names::c_function(stem, &call.kernel.signature.name);
    call.cfg().to_owned() + &block(&head("#[unsafe(no_mangle)]\n", &symbol, call), &body)
}

fn careful_name(call: &Call<'_>) -> String {
    format!("careful_{}", call.name)
}

/// Takes a closer look at arrays that touch. What may run in place depends on the tier's own code.
fn careful(kernel: usize, call: &Call<'_>, tier: &Tier, overlap: &[Tier]) -> String {
    let position = |id| call.arrays().position(|(_, slice)| slice.id == id);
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
