//! How much of the compiler a run has exercised.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use dslc::ir::Function;
use dslc::ir::text::mnemonic;
use dslc::report::Report;
use dslc::target::Target;

use crate::reference::{Case, Latitude};

#[derive(Debug, Default)]
pub struct Coverage {
    pub kernels: u64,
    pub inputs: u64,
    /// Inputs on which the kernel reaches its end.
    pub complete: u64,
    /// Inputs on which every permitted result is the same.
    pub comparable: u64,
    /// Source loops, once for each target that has vectors.
    pub loops: u64,
    pub vectorized: u64,
    /// How many plans have each feature.
    pub features: BTreeMap<String, u64>,
}

impl Coverage {
    pub fn count_kernel(&mut self, cases: &[Case]) {
        self.kernels += 1;
        for case in cases {
            self.inputs += 1;
            self.complete += u64::from(case.expected.result.is_ok());
            self.comparable += u64::from(case.latitude < Latitude::Roundings);
        }
    }

    pub fn count_plan(&mut self, target: &Target, report: &Report, compiled: &Function) {
        if target.register_bits == 0 {
            return;
        }
        let operations: BTreeSet<_> =
            compiled.walk(&compiled.body).map(|inst| mnemonic(&inst.op)).collect();
        let mut features: BTreeSet<_> =
            operations.iter().map(|name| format!("operation: {name}")).collect();
        for entry in &report.loops {
            self.loops += 1;
            self.vectorized += u64::from(entry.lanes.is_some());
            let remarks =
                entry.remarks.iter().map(|remark| format!("{:?}: {}", remark.kind, remark.text));
            let tail = entry.tail.iter().map(|tail| format!("tail: {tail}"));
            let reason = entry.reason.iter().map(|reason| format!("scalar: {}", reason.text));
            let interleaved = (entry.interleave > 1).then(|| "interleaved".to_owned());
            features.extend(
                remarks.chain(tail).chain(reason).chain(interleaved).map(|text| pattern(&text)),
            );
        }
        for feature in features {
            *self.features.entry(feature).or_default() += 1;
        }
    }
}

/// A sentence without its names and numbers.
fn pattern(text: &str) -> String {
    let nameless = match (text.find('`'), text.rfind('`')) {
        (Some(first), Some(last)) => format!("{}_{}", &text[..first], &text[last + 1..]),
        _ => text.to_owned(),
    };
    let words =
        nameless.split(' ').map(|word| if word.contains(char::is_numeric) { "N" } else { word });
    words.collect::<Vec<_>>().join(" ")
}

/// With `{:#}`, each feature too.
impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            self.features
                .iter()
                .try_for_each(|(feature, count)| writeln!(f, "{count:8} {feature}"))?;
        }
        let percent = |part: u64, whole: u64| 100 * part / whole.max(1);
        write!(
            f,
            "{} kernels, {} inputs ({}% run to the end, {}% comparable), {}% of loops vectorized",
            self.kernels,
            self.inputs,
            percent(self.complete, self.inputs),
            percent(self.comparable, self.inputs),
            percent(self.vectorized, self.loops),
        )
    }
}
