//! One kernel on one tier, and the texts that expectations look at.

use dslc::ir::{self, Function};
use dslc::pipeline::{self, Compiled};
use dslc::runner::Runner;
use dslc::target::Target;
use dslc::{emit, guards, passes};

pub struct Views<'a> {
    source: &'a Function,
    pub target: &'static Target,
    pub compiled: Compiled,
    after_passes: Vec<(&'static str, Function)>,
}

impl<'a> Views<'a> {
    pub fn new(source: &'a Function, target: &'static Target) -> Self {
        let mut after_passes = Vec::new();
        let compiled = pipeline::compile(source, target, &mut |pass, f| {
            if let Err(error) = ir::verify(f) {
                panic!("`{pass}` breaks the IR on {}: {error:?}\n{f}", target.tier);
            }
            after_passes.push((pass, f.clone()));
        });
        Self { source, target, compiled, after_passes }
    }

    pub fn text(&self, view: &str) -> Result<String, String> {
        if let Some(view) = view.strip_suffix(" in loops") {
            return self.text(view).map(|text| inside_loops(&text));
        }
        let function = match view {
            "code" => return Ok(emit::function(&self.compiled.function, self.target, "kernel")),
            "report" => return Ok(self.report()),
            "source" => self.source,
            "final" => &self.compiled.function,
            "prepare" | "optimize" => &self.early_stages(view == "optimize"),
            _ => {
                let last = self.after_passes.iter().rfind(|(pass, _)| *pass == view);
                &last.ok_or_else(|| format!("`{view}` did not run"))?.1
            }
        };
        Ok(fast_code(&function.to_string()))
    }

    fn early_stages(&self, optimizes: bool) -> Function {
        let observer = &mut |_, _: &Function| ();
        let mut run = Runner::new(self.source, self.target, observer);
        passes::prepare(&mut run);
        if optimizes {
            guards::place(&mut run);
            passes::optimize(&mut run);
        }
        run.function
    }

    /// For each loop, `line N: 8 lanes, interleave 2`, `.. 4 scalable lanes ..` or `.. scalar ..`, and then
    /// its version, call, tail, phases, bound, obstacle and remarks by their kinds, each on a line that starts alike.
    fn report(&self) -> String {
        let arrays = self.compiled.report.arrays.iter();
        let mut lines: Vec<_> = arrays
            .map(|it| format!("array {}: {:?}, fill {:?}", it.name, it.fate, it.fill))
            .collect();
        for entry in &self.compiled.report.loops {
            let lanes = entry.lanes.map_or("scalar".to_owned(), |lanes| {
                format!("{} {}lanes", lanes.min, if lanes.scalable { "scalable " } else { "" })
            });
            let sentences = [format!("{lanes}, interleave {}", entry.interleave)].into_iter();
            let sentences = sentences
                .chain(entry.tail.iter().map(|tail| format!("tail {tail:?}")))
                .chain(entry.routes.iter().map(|route| format!("phases {route}")))
                .chain(entry.cost.iter().map(|cost| format!("bound by {:?}", cost.bound)))
                .chain(
                    entry
                        .id
                        .version()
                        .map(|(when, holds)| format!("version {when:?} {holds}: {lanes}")),
                )
                .chain(entry.call.map(|call| format!("called from {}: {lanes}", call.line)))
                .chain(entry.reason.iter().map(|reason| format!("{:?}", reason.obstacle)))
                .chain(entry.remarks.iter().map(|(_, remark)| format!("{remark:?}")));
            lines.extend(sentences.map(|sentence| format!("line {}: {sentence}", entry.span.line)));
        }
        lines.join("\n")
    }
}

/// The body of a dump, without the conservative block of each `speculate`.
fn fast_code(dump: &str) -> String {
    let (mut open, mut skipped, mut kept) = (Vec::new(), None, Vec::new());
    for line in dump.lines().skip_while(|line| !line.trim().starts_with("body")) {
        let indent = indent(line);
        if skipped.is_some_and(|outer| indent > outer) {
            continue;
        }
        skipped = open.pop_if(|speculate| *speculate == indent);
        if line.contains("speculate") {
            open.push(indent);
        }
        kept.push(line);
    }
    kept.join("\n")
}

fn inside_loops(dump: &str) -> String {
    let mut outermost = None;
    let lines = dump.lines().filter(|line| {
        outermost.take_if(|outer| indent(line) <= *outer);
        let is_inside = outermost.is_some();
        outermost = outermost.or(line.contains("= loop").then(|| indent(line)));
        is_inside
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
