//! What a file with a parallel loop adds to its interfaces: the choice of whose threads run the chunks.
//!
//! The first of these that there is: the function that a C host has registered, rayon, the
//! runtime's own pool for C libraries and standalone modules, or the calling thread.

use dslc_runtime::standalone::MODULES;

use super::names;
use super::text::{block, c_comment, items};
use crate::ir::Function;
use crate::program::Program;

/// The C function that registers the host's.
pub const SERVICE: &str = "set_parallel_for";

pub fn are_used(program: &Program) -> bool {
    program.module.kernels.iter().any(Function::has_parallel_loop)
}

const HOOK: &str = "static PARALLEL_FOR: chunks::Hook = chunks::Hook::unset();\n";

fn chooser(choice: &str) -> String {
    block("#[inline]\nfn parallel_for() -> chunks::ParallelFor", choice)
}

/// The items for the module around the tiers', with the runtime as a crate or as a copy.
pub fn beside_runtime(program: &Program, has_c_interface: bool, is_standalone: bool) -> String {
    let host = has_c_interface.then_some("PARALLEL_FOR.get()");
    let rayon = (!is_standalone).then_some("::dslc_runtime::ON_RAYON");
    let last = if has_c_interface || is_standalone {
        "::dslc_runtime::support::pool::parallel_for"
    } else {
        "chunks::in_order"
    };
    let choice = [host, rayon]
        .into_iter()
        .flatten()
        .rfold(last.to_owned(), |rest, first| format!("{first}.unwrap_or({rest})"));
    let service = has_c_interface.then(|| {
        let name = names::c_service(program.stem(), SERVICE);
        let head = format!(
            "#[unsafe(no_mangle)]\nextern \"C\" fn {name}(host: Option<chunks::ParallelFor>)"
        );
        items([HOOK.to_owned(), block(&head, "PARALLEL_FOR.set(host);")])
    });
    items([
        "use ::dslc_runtime::support::chunks;\n".to_owned(),
        chooser(&choice),
        service.unwrap_or_default(),
    ])
}

/// The same for a crate that has no runtime. A prebuilt library is told the choice with each call.
pub fn without_runtime() -> String {
    let (_, text) =
        MODULES.iter().find(|(name, _)| *name == "chunks").expect("the runtime has that module");
    items([
        block("pub mod chunks", text),
        format!("pub {HOOK}"),
        chooser("PARALLEL_FOR.get().unwrap_or(chunks::in_order)"),
    ])
}

const TYPES: &str = "\
#ifndef DSLC_PARALLEL_FOR
#define DSLC_PARALLEL_FOR
typedef void dslc_task(void *context, size_t index);
/** Calls task(context, index) once for each index below count, on any threads and in any
 * order, and returns when all of those calls have. */
typedef void dslc_parallel_for(size_t count, dslc_task *task, void *context);
#endif
";

/// For the C header.
pub fn declarations(stem: &str) -> String {
    let doc = c_comment(
        "Parallel loops go through this function from now on, or with NULL, to the library's\nown threads again.",
    );
    items([
        TYPES.to_owned(),
        format!("{doc}void {}(dslc_parallel_for *host);\n", names::c_service(stem, SERVICE)),
    ])
}
