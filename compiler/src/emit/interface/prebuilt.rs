//! The two sides of a library that a build script has optimized. Only the C calling convention
//! crosses between them, since Rust's own promises nothing from one compilation to another.

use super::call::{Call, arguments, declarations, tuple};
use super::text::{block, items, list};
use super::tiers::Tier;

/// The library's side of the count of deoptimizations.
pub fn export_count(library: &str) -> String {
    let head = format!(
        "#[unsafe(export_name = \"{library}_deoptimizations\")]\nextern \"C\" fn count() -> usize"
    );
    block(&head, "DEOPTIMIZATIONS.load(::core::sync::atomic::Ordering::Relaxed)")
}

/// The crate's side of that count, with the attribute that links the library.
pub fn import_count(library: &str) -> String {
    let declaration = format!(
        "#[link_name = \"{library}_deoptimizations\"]\nsafe fn prebuilt_deoptimizations() -> usize;"
    );
    let head = format!(
        "// This crate's profile would slow the kernels down, so the build script has compiled them.\n\
         #[link(name = {library:?}, kind = \"static\")]\nunsafe extern \"C\""
    );
    block(&head, &declaration)
}

/// The library's side of the heap, which is that of the crate.
pub fn import_heap(library: &str) -> String {
    let declarations = format!(
        "#[link_name = \"{library}_allocate\"]\nfn heap_allocate(bytes: usize) -> *mut u8;\n\
         #[link_name = \"{library}_release\"]\nfn heap_release(start: *mut u8, bytes: usize);"
    );
    block("unsafe extern \"C\"", &declarations)
}

/// The crate's side of the heap.
pub fn export_heap(library: &str) -> String {
    let head = |name: &str, signature: &str| {
        format!(
            "#[unsafe(export_name = \"{library}_{name}\")]\nunsafe extern \"C\" fn prebuilt_{name}{signature}"
        )
    };
    items([
        block(&head("allocate", "(bytes: usize) -> *mut u8"), "heap_allocate(bytes)"),
        block(
            &head("release", "(start: *mut u8, bytes: usize)"),
            "// SAFETY: the library keeps to the callee's contract.\nunsafe { heap_release(start, bytes) }",
        ),
    ])
}

/// A module that exports the tier's functions. Each has the tier's features, so that it can absorb
/// the function that it calls.
pub fn exports(library: &str, tier: &Tier, calls: &[Call<'_>]) -> String {
    let functions = tier.members(calls).map(|call| {
        let results: Vec<_> = call.results.iter().map(|(name, _)| format!("*{name}")).collect();
        let arms = format!(
            "Ok(values) => {{ {} = values; true }}\nErr(values) => {{ *dslc_fault = values; false }}\n",
            tuple(&results)
        );
        let callee = format!("match crate::{}::{}(", tier.name, call.function());
        let outcome = block(&list(&callee, &arguments(&call.raw()), ")"), &arms);
        let threads = if call.kernel.has_parallel_loop() { "crate::PARALLEL_FOR.set(Some(dslc_threads));\n" } else { "" };
        let body = threads.to_owned() + "// SAFETY: the caller keeps to the callee's contract, and has room for each outcome.\n"
            + &block("unsafe", &outcome);
        let symbol = symbol(library, tier, call);
        let start = format!("#[unsafe(export_name = {symbol:?})]\n{}unsafe extern \"C\" ", tier.features());
        block(&(start + &signature(&call.function(), call, "crate")), &body)
    });
    tier.cfg() + &block(&format!("mod {}", tier.name), &items(functions))
}

/// A module that stands in for the tier's own, and calls the library.
pub fn imports(library: &str, tier: &Tier, calls: &[Call<'_>]) -> String {
    let functions = tier.members(calls).map(|call| {
        let name = call.function();
        let symbol = symbol(library, tier, call);
        let declaration = format!("#[link_name = {symbol:?}]\n{};", signature("dslc_import", call, "super"));
        let outputs = || call.results.iter().map(|(name, _)| name.as_str()).chain(["dslc_fault"]);
        let room: String = outputs().map(|name| format!("let mut {name} = ::core::mem::MaybeUninit::uninit();\n")).collect();
        let mut passed = arguments(&call.raw());
        passed.extend(outputs().map(|name| format!("{name}.as_mut_ptr()")));
        passed.extend(call.kernel.has_parallel_loop().then(|| "super::parallel_for()".to_owned()));
        let results: Vec<_> = call.results.iter().map(|(name, _)| format!("{name}.assume_init()")).collect();
        let arms = format!("true => Ok({}),\nfalse => Err(dslc_fault.assume_init()),\n", tuple(&results));
        let body = block("unsafe extern \"C\"", &declaration)
            + &room
            + "// SAFETY: the contract is this function's own, and the status tells what was written.\n"
            + &block("unsafe", &block(&list("match dslc_import(", &passed, ")"), &arms));
        // Inlined into another crate, it would name a symbol that a Rust `dylib` does not export.
        let open = format!("#[inline(never)]\npub(super) unsafe fn {name}(");
        let close = format!(") -> Result<{}, super::Fault>", call.result_type());
        block(&list(&open, &declarations(&call.raw()), &close), &body)
    });
    tier.cfg() + &block(&format!("mod {}", tier.name), &items(functions))
}

fn symbol(library: &str, tier: &Tier, call: &Call<'_>) -> String {
    format!("{library}_{}_{}", tier.name, call.function())
}

/// The function tells whether it has written its results, or else its fault. `root` is the module
/// around the tiers'.
fn signature(name: &str, call: &Call<'_>, root: &str) -> String {
    let mut params = declarations(&call.raw_with_results());
    params.push(format!("dslc_fault: *mut {root}::Fault"));
    params.extend(
        call.kernel
            .has_parallel_loop()
            .then(|| format!("dslc_threads: {root}::chunks::ParallelFor")),
    );
    list(&format!("fn {name}("), &params, ") -> bool")
}
