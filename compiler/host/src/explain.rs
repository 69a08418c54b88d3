//! The report for people: each loop's source line, and under it what the tiers made of it.

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use dslc::analysis::stack;
use dslc::driver::{Compilation, Kernel, Version};
use dslc::ir::{Function, Lanes, Span, Storage};
use dslc::report::{Category, Cost, LoopReport};
use dslc_dsl::Sources;

const BOLD: Style = Style::new().bold();
const MARGIN: Style = AnsiColor::BrightBlue.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const BLOCKED: Style = AnsiColor::Yellow.on_default().bold();

/// Each kind of remark, with its heading in text and its key in JSON.
pub const REMARKS: [(Category, &str, &str); 4] = [
    (Category::Transformation, "change", "transformations"),
    (Category::Guard, "checks", "guards"),
    (Category::Relaxation, "relaxed", "relaxations"),
    (Category::LaneByLane, "lane by lane", "lane_by_lane"),
];

pub fn describe(compilation: &Compilation<'_>) -> String {
    let sources = &compilation.program.sources;
    let kernels = compilation.kernels.iter().map(|kernel| describe_kernel(kernel, sources));
    kernels.collect::<Vec<_>>().join("\n")
}

pub(crate) fn describe_kernel(kernel: &Kernel, sources: &Sources) -> String {
    let signature = &kernel.exposed.signature;
    let file = sources.name(signature.span.file).unwrap_or_default();
    let mut text =
        format!("{BOLD}kernel {}{BOLD:#} ({file}:{})\n", signature.name, signature.span.line);

    // That the scalar tier has no vectors is news only to someone who asked for it alone.
    let mut tiers: Vec<_> = kernel.tiers().collect();
    if tiers.len() > 1 {
        tiers.retain(|version| version.target.register_bits > 0);
    }
    text += &describe_stack(&tiers);
    text += &describe_dynamic(&tiers);
    let mut loops: BTreeMap<_, Vec<(&str, &LoopReport)>> = BTreeMap::new();
    for version in tiers {
        for entry in &version.compiled.report.loops {
            loops
                .entry((entry.span, entry.call, entry.id.source))
                .or_default()
                .push((version.target.tier, entry));
        }
    }
    if loops.is_empty() {
        text += "  has no loops\n";
    }
    for ((span, call, _), entries) in &loops {
        text += &format!("\n{}", source_line(*span, sources));
        text.extend(call.map(|call| format!("       called from line {}\n", call.line)));
        text += &describe_loop(entries, sources);
    }
    text
}

/// A line for each set of tiers that keep the same arrays on the stack.
fn describe_stack(tiers: &[&Version]) -> String {
    let arrays = |version: &Version| {
        let (own, scratch): (Vec<_>, Vec<_>) = stack::arrays(&version.compiled.function)
            .into_iter()
            .partition(|array| matches!(array.storage, Storage::Local { .. }));
        let own = own
            .into_iter()
            .map(|array| format!("{} bytes for `{}`", stack::bytes(array), array.name));
        let scratch: usize = scratch.into_iter().map(stack::bytes).sum();
        own.chain((scratch > 0).then(|| format!("{scratch} bytes of working space")))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let all: Vec<_> = tiers.iter().map(|version| (version.target.tier, arrays(version))).collect();
    let groups = all.chunk_by(|a, b| a.1 == b.1).filter(|group| !group[0].1.is_empty());
    groups
        .map(|group| {
            let names: Vec<_> = group.iter().map(|&(tier, _)| tier).collect();
            format!("  arrays on the stack, on {}: {}\n", names.join(", "), group[0].1)
        })
        .collect()
}

/// A line for each local array of run-time size, which names its tiers if they differ, and one on the heap.
fn describe_dynamic(tiers: &[&Version]) -> String {
    let mut accounts: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for version in tiers {
        for array in &version.compiled.report.arrays {
            let tiers = accounts.entry((array.span, &array.name, array.to_string())).or_default();
            tiers.push(version.target.tier);
            tiers.dedup();
        }
    }
    let lines = accounts.iter().map(|((span, name, account), own)| {
        let own = if own.len() < tiers.len() {
            format!("on {}, ", own.join(", "))
        } else {
            String::new()
        };
        format!("  {own}`{name}` (line {}) {account}\n", span.line)
    });
    let functions = || tiers.iter().map(|version| &version.compiled.function);
    let heap = match functions()
        .filter_map(|f| f.with_tasks().map(stack::room_for_dynamic).max())
        .min()
        .unwrap_or(0)
    {
        _ if accounts.is_empty() => String::new(),
        _ if !functions().any(Function::may_allocate) => "  never allocates\n".to_owned(),
        _ if !functions().flat_map(Function::with_tasks).any(stack::allocates_in_fast_code) => {
            "  may allocate, but only if it deoptimizes\n".to_owned()
        }
        room => format!("  may allocate, if these need more than {room} bytes of the stack\n"),
    };
    lines.chain([heap]).collect()
}

/// What differs between the tiers stands under each, and what they all share stands once.
fn describe_loop(entries: &[(&str, &LoopReport)], sources: &Sources) -> String {
    let mut groups: Vec<(Vec<&str>, String, Vec<String>)> = Vec::new();
    for &(tier, entry) in entries {
        let (verdict, details) = (verdict(entry), details(entry, sources));
        match groups.iter_mut().find(|group| (&group.1, &group.2) == (&verdict, &details)) {
            Some(group) => group.0.push(tier),
            None => groups.push((vec![tier], verdict, details)),
        }
    }
    let mut common = if groups.len() > 1 { groups[0].2.clone() } else { Vec::new() };
    common.retain(|detail| groups.iter().all(|group| group.2.contains(detail)));

    let mut text = String::new();
    for (tiers, verdict, details) in &groups {
        text += &format!("       {BOLD}{}{BOLD:#}: {verdict}\n", tiers.join(", "));
        text.extend(details.iter().filter(|detail| !common.contains(detail)).map(String::as_str));
    }
    if !common.is_empty() {
        text += &format!("       {BOLD}on each of these{BOLD:#}:\n{}", common.concat());
    }
    text
}

fn verdict(entry: &LoopReport) -> String {
    let width = match entry.lanes {
        None => format!("{BLOCKED}not vectorized{BLOCKED:#}"),
        Some(Lanes { min, scalable }) => {
            let unit = if min == 1 { "lane" } else { "lanes" };
            let per = if scalable { " per 128 bits" } else { "" };
            format!("{GOOD}vectorized{GOOD:#}, {min} {unit}{per}")
        }
    };
    let plan = match entry.interleave {
        0 | 1 => width,
        copies => format!("{width}, interleaved {copies} times"),
    };
    entry.condition().map_or(plan.clone(), |condition| format!("{condition}: {plan}"))
}

fn details(entry: &LoopReport, sources: &Sources) -> Vec<String> {
    let detail = |heading: &str, text: &str| format!("         {heading}: {text}\n");
    let is_elsewhere = |span: Span| span.line > 0 && span.line != entry.span.line;
    let mut details = Vec::new();
    if let Some(reason) = entry.reason.as_ref().filter(|_| entry.lanes.is_none()) {
        let mut text = detail("because", &reason.obstacle.to_string());
        if is_elsewhere(reason.span) {
            text += &format!("       {}", source_line(reason.span, sources));
        }
        details.push(text);
        details.extend(reason.obstacle.help().map(|help| detail("help", help)));
    }
    details.extend(
        entry.cost.iter().map(|cost| detail("estimate", &estimate(cost, entry.lanes.is_some()))),
    );
    details.extend(entry.tail.iter().map(|tail| detail("tail", &tail.to_string())));
    if !entry.routes.is_empty() {
        details.push(detail("phases", &entry.routes.join("; if shorter, ")));
    }
    for (kind, heading, _) in REMARKS {
        for (span, remark) in entry.remarks.iter().filter(|(_, remark)| remark.category() == kind) {
            let has_line = is_elsewhere(*span) && span.file == entry.span.file;
            let line = if has_line { format!(" (line {})", span.line) } else { String::new() };
            details.push(detail(&format!("{heading}{line}"), &remark.to_string()));
        }
    }
    details
}

fn estimate(cost: &Cost, is_vectorized: bool) -> String {
    // Two figures are all that the model is good for.
    let figure = |cycles: f32| {
        format!("{cycles:.*}", (1.0 - cycles.log10().floor()).clamp(0.0, 4.0) as usize)
    };
    let own = format!("{} cycles per iteration, bound by {}", figure(cost.cycles), cost.bound);
    if is_vectorized {
        format!("{own}; {} if not vectorized", figure(cost.scalar_cycles))
    } else {
        own
    }
}

fn source_line(span: Span, sources: &Sources) -> String {
    const MAX_CHARACTERS: usize = 100;
    let line = sources.line(span.file, span.line).unwrap_or("(no source text)").trim();
    let mut shown: String = line.chars().filter(|c| !c.is_control()).take(MAX_CHARACTERS).collect();
    if line.chars().nth(MAX_CHARACTERS).is_some() {
        shown += " ...";
    }
    if span.file != 0 {
        shown += &format!("  (in {})", sources.name(span.file).unwrap_or_default());
    }
    format!("{MARGIN}{:>4} |{MARGIN:#} {shown}\n", span.line)
}
