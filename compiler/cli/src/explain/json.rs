//! The report for programs: one object for each source loop and tier.

use dslc::analysis::stack;
use dslc::driver::Compilation;
use dslc::report::LoopReport;
use serde_json::{Value, json};

pub fn describe(compilation: &Compilation<'_>) -> Value {
    let mut objects = Vec::new();
    for kernel in &compilation.kernels {
        for version in kernel.tiers() {
            let on_stack: usize =
                stack::arrays(&version.compiled.function).into_iter().map(stack::bytes).sum();
            objects.extend(version.compiled.report.loops.iter().map(|entry| {
                let file = compilation.program.sources.name(entry.span.file);
                let mut object =
                    object(&kernel.exposed.signature.name, file, version.target.tier, entry);
                object["stack_bytes"] = on_stack.into();
                object
            }));
        }
    }
    objects.into()
}

fn object(kernel: &str, file: Option<&str>, tier: &str, entry: &LoopReport) -> Value {
    let reason = entry.reason.as_ref().filter(|_| entry.lanes.is_none());
    let mut object = json!({
        "kernel": kernel,
        "file": file,
        "line": entry.span.line,
        "isa": tier,
        "vectorized": entry.lanes.is_some(),
        "width": entry.lanes.map_or(1, |lanes| lanes.min),
        "scalable": entry.lanes.is_some_and(|lanes| lanes.scalable),
        "interleave": entry.interleave,
        "tail": entry.tail,
        "reason": reason.map(|reason| &reason.text),
        "reason_line": reason.map(|reason| reason.span.line),
        "help": reason.and_then(|reason| reason.help.as_ref()),
    });
    for (kind, _, key) in super::REMARKS {
        let remarks = entry.remarks.iter().filter(|remark| remark.kind == kind);
        object[key] = remarks
            .map(|remark| json!({ "line": remark.span.line, "text": remark.text }))
            .collect();
    }
    object
}
