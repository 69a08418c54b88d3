//! How much of the compiler a run has exercised.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use dslc::interpret::Outcome;
use dslc::ir::text::mnemonic;
use dslc::ir::{Function, Inst, LoopRole, Op};
use dslc::report::Report;
use dslc::target::Target;

use crate::reference::Case;
use crate::tolerance::Latitude;

/// The report's kind for each thing that a plan can do.
const PLAN_FEATURES: &[&str] = &[
    "interleaved",
    "operation: alignment_gap",
    "tail: folded",
    "tail: a masked vector",
    "tail: a last vector that overlaps",
    "tail: a first vector that overlaps",
    "tail: scalar",
    "Reduction { is_float: false",
    "Reduction { is_float: true",
    "Scan { is_float: false",
    "Scan { is_float: true",
    "WideningSum",
    "OrderedSum",
    "Horner",
    "FirstOrderRecurrence",
    "PacksBits",
    "Compresses",
    "ArgminInLoop",
    "ArgminAfterLoop",
    "FindsLast",
    "MonotonicExtreme",
    "SumsToLimit",
    "FloatInduction",
    "SerialRecurrence",
    "SerialIfChanged",
    "SerialIfColliding",
    "CountsToLimit",
    "SearchesBackward",
    "Privatized",
    "Scalarized",
    "ChecksWholeVectors",
    "TestsNoAlias",
    "TestsDistance",
    "TestsNotNan",
    "TestsIndexWidth",
    "TestsTableLength",
    "VersionForUnitStrides",
    "SplitAtEdges",
    "Clipped",
    "VersionForLongArrays",
    "InsideVectorLoop",
    "Interchanged",
    "InnerIsShorter",
    "Jammed",
    "Packed",
    "Blocked",
    "SplitsCore",
    "TiledInTime",
    "InspectsSubscripts",
    "FewIterations",
    "SharesWindow",
    "SplitAtCollision",
    "LatestResultsLast",
    "Parallel {",
    "ParallelInBands",
    "TestsIndependence",
];

#[derive(Debug, Default)]
pub struct Coverage {
    pub kernels: u64,
    pub inputs: u64,
    /// Inputs on which the kernel reaches its end.
    pub complete: u64,
    /// Inputs on which every permitted result is the same.
    pub comparable: u64,
    /// Inputs with one array for two parameters.
    pub in_place: u64,
    /// Source loops, once for each target that has vectors.
    pub loops: u64,
    pub vectorized: u64,
    /// In the last stages, how many some input has reached, and how many there are.
    pub vector_loops: [u64; 2],
    pub guards: [u64; 2],
    /// The guards whose condition some input has made false.
    pub failed_guards: u64,
    /// How many plans have each feature.
    pub features: BTreeMap<String, u64>,
}

impl Coverage {
    pub fn count_kernel(&mut self, cases: &[Case]) {
        self.kernels += 1;
        for case in cases {
            self.inputs += 1;
            self.in_place += u64::from(case.shared.is_some());
            self.complete += u64::from(case.expected.result.is_ok());
            self.comparable += u64::from(case.latitude() < Latitude::Roundings);
        }
    }

    pub fn count_plan(
        &mut self,
        target: &Target,
        report: &Report,
        compiled: &Function,
        visits: &Visits,
    ) {
        for (counts, reached) in [
            (&mut self.vector_loops, visits.vector_loops().collect()),
            (
                &mut self.guards,
                visits.guards.iter().map(|inputs| !inputs.is_empty()).collect::<Vec<_>>(),
            ),
        ] {
            counts[0] += reached.iter().filter(|&&is_reached| is_reached).count() as u64;
            counts[1] += reached.len() as u64;
        }
        self.failed_guards += visits.failed.len() as u64;
        if target.register_bits == 0 {
            return;
        }
        let operations: BTreeSet<_> =
            compiled.walk_with_tasks().map(|inst| mnemonic(&inst.op)).collect();
        let mut features: BTreeSet<_> =
            operations.iter().map(|name| format!("operation: {name}")).collect();
        for entry in &report.loops {
            self.loops += 1;
            self.vectorized += u64::from(entry.lanes.is_some());
            let remarks = entry.remarks.iter().map(|(_, remark)| format!("{remark:?}"));
            let remarks =
                remarks.chain(entry.id.version().map(|(when, _)| format!("version: {when:?}")));
            let tail = entry.tail.iter().map(|tail| format!("tail: {tail}"));
            let reason = entry.reason.iter().map(|reason| format!("scalar: {:?}", reason.obstacle));
            let interleaved = (entry.interleave > 1).then(|| "interleaved".to_owned());
            features.extend(
                remarks.chain(tail).chain(reason).chain(interleaved).map(|text| pattern(&text)),
            );
        }
        for feature in features {
            *self.features.entry(feature).or_default() += 1;
        }
    }

    pub fn missing_features(&self) -> Vec<&'static str> {
        let is_missing = |words: &&str| !self.features.keys().any(|text| text.contains(words));
        PLAN_FEATURES.iter().copied().filter(is_missing).collect()
    }
}

/// Which loops and guards of one function its runs have reached.
pub struct Visits {
    loops: Vec<(LoopRole, bool)>,
    /// For each guard, the numbers of the inputs that reach it.
    guards: Vec<Vec<usize>>,
    failed: BTreeSet<usize>,
}

/// What a run is the first to reach.
pub struct News {
    pub loops: bool,
    pub guards: bool,
}

impl Visits {
    pub fn new(f: &Function) -> Self {
        let loops = f.walk_with_tasks().filter_map(Inst::as_loop).map(|l| (l.info.role, false));
        let guards = f.walk_with_tasks().filter(|inst| inst.op == Op::Guard).map(|_| Vec::new());
        Self { loops: loops.collect(), guards: guards.collect(), failed: BTreeSet::new() }
    }

    /// `outcome` is that of the input with the number `input`.
    pub fn add(&mut self, input: usize, outcome: &Outcome) -> News {
        let mut news = News { loops: false, guards: false };
        for ((_, has_run), &trips) in self.loops.iter_mut().zip(&outcome.loop_trips) {
            news.loops |= trips > 0 && !std::mem::replace(has_run, true);
        }
        for (inputs, &visits) in self.guards.iter_mut().zip(&outcome.guard_visits) {
            news.guards |= visits > 0 && inputs.is_empty();
            inputs.extend((visits > 0).then_some(input));
        }
        self.add_failures(outcome);
        news
    }

    pub fn add_failures(&mut self, outcome: &Outcome) {
        let failures = outcome.guard_failures.iter().enumerate();
        self.failed.extend(failures.filter(|&(_, &count)| count > 0).map(|(guard, _)| guard));
    }

    pub fn inputs_that_reach(&self, guard: usize) -> &[usize] {
        &self.guards[guard]
    }

    pub fn has_failed(&self, guard: usize) -> bool {
        self.failed.contains(&guard)
    }

    pub fn has_every_vector_loop(&self) -> bool {
        self.vector_loops().all(|has_run| has_run)
    }

    fn vector_loops(&self) -> impl Iterator<Item = bool> {
        self.loops.iter().filter(|(role, _)| *role == LoopRole::Vector).map(|&(_, has_run)| has_run)
    }
}

/// A kind without its names and numbers.
fn pattern(text: &str) -> String {
    text.split('"').next().unwrap_or(text).replace(char::is_numeric, "")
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
        writeln!(
            f,
            "{} kernels, {} inputs ({}% run to the end, {}% with no open value, {}% in place), {}% of loops vectorized",
            self.kernels,
            self.inputs,
            percent(self.complete, self.inputs),
            percent(self.comparable, self.inputs),
            percent(self.in_place, self.inputs),
            percent(self.vectorized, self.loops),
        )?;
        let [loops, guards] =
            [self.vector_loops, self.guards].map(|[part, all]| percent(part, all));
        let failed = percent(self.failed_guards, self.guards[1]);
        writeln!(
            f,
            "inputs reached {loops}% of vector loops and {guards}% of guards, and made {failed}% of guards fail"
        )?;
        let (all, missing) = (PLAN_FEATURES.len(), self.missing_features());
        write!(f, "{} of {all} plan features", all - missing.len())?;
        let listed = if f.alternate() { missing } else { Vec::new() };
        listed.iter().try_for_each(|words| write!(f, "\n    missing: {words}"))
    }
}
