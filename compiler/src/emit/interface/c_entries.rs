//! The C interface. A call is one jump into a function of the chosen tier, which tests for overlap
//! and holds the kernel's body.

use super::call::{Call, arguments, declarations, tuple};
use super::names;
use super::text::{block, items, list};
use super::tiers::{Tier, candidates};
use crate::analysis::in_place;

/// The module of the exported functions and all that is behind them.
pub fn module(stem: &str, calls: &[Call<'_>], tiers: &[Tier], overlap: &Tier) -> String {
    let exported = calls.iter().enumerate().map(|(position, call)| {
        let symbol = names::c_function(stem, &call.kernel.signature.name);
        let path = |tier: &Tier| format!("{}::{}", tier.name, call.function());
        let head = format!("#[unsafe(no_mangle)]\n{}", head("", &symbol, call));
        let function = block(&head, &candidates(tiers, position, path));
        call.cfg().to_owned() + &block("::dslc_runtime::dispatch!", &function)
    });
    let tests: Vec<_> = calls.iter().map(|call| (call, overlap_test(call, overlap))).collect();
    let behind = tiers.iter().map(|tier| {
        let functions = tier
            .members(&tests)
            .map(|(call, test)| target_features(tier) + &function(call, tier, test));
        tier.cfg() + &block(&format!("mod {}", tier.name), &items(functions))
    });
    let slow = overlap
        .members(calls)
        .map(|call| "#[cold]\n#[inline(never)]\n".to_owned() + &function(call, overlap, ""));
    let slow = block(&format!("mod {}", overlap.name), &items(slow));
    block("mod c", &items(exported.chain([services(stem)]).chain(behind).chain([slow])))
}

fn head(visibility: &str, name: &str, call: &Call<'_>) -> String {
    let open = format!("{visibility}unsafe extern \"C\" fn {name}(");
    list(&open, &declarations(&call.raw_with_results()), ") -> i32")
}

fn target_features(tier: &Tier) -> String {
    match tier.target.all_features().collect::<Vec<_>>().join(",") {
        features if features.is_empty() => features,
        features => format!("#[target_feature(enable = {features:?})]\n"),
    }
}

fn function(call: &Call<'_>, tier: &Tier, overlap_test: &str) -> String {
    let name = call.function();
    let pointers: Vec<_> = call.results.iter().map(|(name, _)| format!("*{name}")).collect();
    let store = match pointers[..] {
        [] => String::new(),
        _ => format!(
            "// SAFETY: the caller passes a valid pointer for each result.\n\
             unsafe {{ {} = entry }};\n",
            tuple(&pointers)
        ),
    };
    let success = if store.is_empty() {
        "Ok(()) => 0,\n".to_owned()
    } else {
        block("Ok(entry) =>", &(store + "0"))
    };
    let failure = format!(
        "Err(super::super::Fault {{ site, details: [first, second] }}) => {{\n    \
         ::dslc_runtime::support::c::fail(super::super::sites::{}, site, first, second)\n}}\n",
        call.name
    );
    let callee = format!("match unsafe {{ super::super::{}::{name}(", tier.name);
    let body = format!(
        "{overlap_test}\
         // SAFETY: the caller vouches for each pointer and count, dispatch for the CPU,\n\
         // and this code is right for any overlap that gets here.\n{}",
        block(&list(&callee, &arguments(&call.raw()), ") }"), &(success + &failure))
    );
    block(&head("pub ", &name, call), &body)
}

/// Statements that leave for the slow code if the arrays overlap in a way that matters.
fn overlap_test(call: &Call<'_>, overlap: &Tier) -> String {
    if !call.can_overlap() {
        return String::new();
    }
    let regions = call.arrays().map(|(name, slice)| {
        let kind = if slice.mutable { "mutable" } else { "shared" };
        format!("Region::{kind}({name}, {})", slice.len)
    });
    let position = |id| call.arrays().position(|(_, slice)| slice.id == id);
    let pairs = in_place::pairs(call.kernel).into_iter().filter_map(|(a, b)| {
        let (a, b) = (position(a)?, position(b)?);
        Some(format!("({}, {})", a.min(b), a.max(b)))
    });
    let slow = format!("return unsafe {{ super::{}::{}(", overlap.name, call.function());
    let leave = "// SAFETY: it has this function's contract, and needs no CPU feature.\n"
        .to_owned()
        + &list(&slow, &arguments(&call.raw_with_results()), ") };");
    let test = "if ::dslc_runtime::support::c::conflict(regions, &[";
    "use ::dslc_runtime::support::c::Region;\n".to_owned()
        + &list("let regions = [", &regions.collect::<Vec<_>>(), "];\n")
        + &block(&list(test, &pairs.collect::<Vec<_>>(), "])"), &leave)
}

fn services(stem: &str) -> String {
    let text = "*const ::core::ffi::c_char";
    let services = [
        ("isa", text, "::dslc_runtime::support::c::name_of(super::isa())"),
        ("error", text, "::dslc_runtime::support::c::last_error()"),
        ("deoptimizations", "usize", "super::deoptimizations()"),
    ];
    items(services.map(|(name, result, body)| {
        let name = names::c_service(stem, name);
        block(&format!("#[unsafe(no_mangle)]\nextern \"C\" fn {name}() -> {result}"), body)
    }))
}
