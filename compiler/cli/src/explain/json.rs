//! The report for programs: one object for each version of a loop and each tier.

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
            let (f, arrays) = (&version.compiled.function, version.compiled.report.arrays.iter());
            let arrays: Value = arrays.map(|array| json!({ "name": array.name, "line": array.span.line, "text": array.to_string() })).collect();
            objects.extend(version.compiled.report.loops.iter().map(|entry| {
                let file = compilation.program.sources.name(entry.span.file);
                let mut object =
                    object(&kernel.exposed.signature.name, file, version.target.tier, entry);
                object["stack_bytes"] = (on_stack + stack::room_for_dynamic(f)).into();
                object["may_allocate"] = f.may_allocate().into();
                object["arrays"] = arrays.clone();
                object
            }));
        }
    }
    objects.into()
}

fn object(kernel: &str, file: Option<&str>, tier: &str, entry: &LoopReport) -> Value {
    let reason = entry.reason.as_ref().filter(|_| entry.lanes.is_none());
    let (cost, rounded) =
        (entry.cost.as_ref(), |cycles: f32| (f64::from(cycles) * 1e3).round() / 1e3);
    let mut object = json!({
        "kernel": kernel,
        "file": file,
        "line": entry.span.line,
        "isa": tier,
        "call_line": entry.call.map(|call| call.line),
        "version": entry.condition(),
        "vectorized": entry.lanes.is_some(),
        "width": entry.lanes.map_or(1, |lanes| lanes.min),
        "scalable": entry.lanes.is_some_and(|lanes| lanes.scalable),
        "interleave": entry.interleave,
        "tail": entry.tail.map(|tail| tail.to_string()),
        "phases": entry.routes,
        "cycles": cost.map(|cost| rounded(cost.cycles)),
        "scalar_cycles": cost.map(|cost| rounded(cost.scalar_cycles)),
        "bound": cost.map(|cost| cost.bound.to_string()),
        "reason": reason.map(|reason| reason.obstacle.to_string()),
        "reason_line": reason.map(|reason| reason.span.line),
        "help": reason.and_then(|reason| reason.obstacle.help()),
    });
    for (kind, _, key) in dslc_host::explain::REMARKS {
        let remarks = entry.remarks.iter().filter(|(_, remark)| remark.category() == kind);
        object[key] = remarks
            .map(|(span, remark)| json!({ "line": span.line, "text": remark.to_string() }))
            .collect();
    }
    object
}
