//! What the compiler did with each loop, and why not more. `explain` and pragma errors print this.

mod arrays;
mod obstacle;
mod plan;
mod remark;
mod sharing;

pub use arrays::{ArrayReport, Fate, Fill};
pub use obstacle::{Obstacle, Reason};
pub use plan::{Bound, Cost, TailKind};
pub use remark::{Category, CheckOutcome, Remark};
pub use sharing::Sharing;

use std::sync::Arc;

use crate::ir::{Function, Lanes, Loop, LoopId, Span, Type, When};

/// One kernel on one tier.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// In source order: each loop once for each call of its helper, and for each of its versions
    /// if they differ. Complete once the pipeline has finished.
    pub loops: Vec<LoopReport>,
    pub arrays: Vec<ArrayReport>,
    /// In bits, before vectors are fitted to registers.
    pub widest_vector: u32,
    /// What the passes have said, each of the version that it saw.
    log: Vec<(LoopId, Event)>,
}

#[derive(Clone, Debug, PartialEq)]
enum Event {
    Verdict(Verdict),
    Cost(Cost),
    Routes(Vec<String>),
    Remark(Span, Remark),
    Unmet(Span, Reason),
}

/// What became of one copy of a loop.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Vector { lanes: Lanes, interleave: u32, tail: TailKind },
    Scalar { reason: Reason, interleave: u32 },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoopReport {
    pub id: LoopId,
    /// The loop's keyword.
    pub span: Span,
    /// Where the kernel calls the helper that the loop is written in.
    pub call: Option<Span>,
    /// `None` for a loop that is not vectorized, which then has a `reason`.
    pub lanes: Option<Lanes>,
    pub interleave: u32,
    /// How the iterations that do not fill a vector are run.
    pub tail: Option<TailKind>,
    /// The phases of its vector code: first for a long range, and then for ever shorter ones.
    pub routes: Vec<String>,
    /// Of the slowest copy that this entry stands for.
    pub cost: Option<Cost>,
    pub reason: Option<Reason>,
    /// A pragma that cannot be honoured, and why: a compile error.
    pub unmet: Option<(Span, Reason)>,
    pub remarks: Vec<(Span, Remark)>,
    /// The names of the kernel's scalar parameters, to which a version may refer.
    scalars: Arc<[String]>,
}

impl Report {
    /// For a kernel whose loops are numbered.
    pub fn new(kernel: &Function) -> Self {
        let scalars = kernel.api().params.iter().filter(|param| param.is_scalar());
        let scalars: Arc<[String]> = scalars.map(|param| param.name.clone()).collect();
        let entry = |l: Loop<'_>| LoopReport {
            scalars: scalars.clone(),
            id: l.id(),
            span: l.inst.span,
            call: l.info.call,
            interleave: 1,
            ..LoopReport::default()
        };
        let mut loops: Vec<LoopReport> = kernel.loops(&kernel.body).map(entry).collect();
        loops.sort_by_key(|entry| (entry.span, entry.call));
        Self { loops, ..Self::default() }
    }

    /// Whether all the loops that have vectors in `other` have them here, and some more.
    pub fn vectorizes_more_than(&self, other: &Self) -> bool {
        // The specialized copies of a loop share its place.
        let [own, others] = [self, other].map(|report| {
            let vectorized = report.loops.iter().filter(|entry| entry.lanes.is_some());
            vectorized.map(|entry| (entry.span, entry.call)).collect::<Vec<_>>()
        });
        let copies = |places: &[_], place| places.iter().filter(|&it| it == place).count();
        own.len() > others.len() && others.iter().all(|it| copies(&own, it) >= copies(&others, it))
    }

    pub fn note_vectors(&mut self, f: &Function) {
        for &result in f.walk(&f.body).flat_map(|inst| &inst.results) {
            if let Type::Vector(elem, lanes) = f.ty(result) {
                self.widest_vector = self.widest_vector.max(lanes.min * elem.bits());
            }
        }
    }

    /// Says something of the loop `id`, and so of every version that is made of it later.
    pub fn remark(&mut self, id: LoopId, span: Span, remark: Remark) {
        self.record(id, Event::Remark(span, remark));
    }

    pub fn verdict(&mut self, id: LoopId, verdict: Verdict) {
        self.record(id, Event::Verdict(verdict));
    }

    /// Comes before the verdict on the same copy of a loop.
    pub fn cost(&mut self, id: LoopId, cost: Cost) {
        self.record(id, Event::Cost(cost));
    }

    /// Comes before the verdict on the same copy of a loop.
    pub fn routes(&mut self, id: LoopId, routes: Vec<String>) {
        self.record(id, Event::Routes(routes));
    }

    /// The pragma of `l` cannot be honoured.
    pub fn refuse(&mut self, l: Loop<'_>, reason: Reason) {
        self.refuse_pragma(l.id(), l.info.pragmas.span, reason);
    }

    pub fn refuse_pragma(&mut self, id: LoopId, pragma: Span, reason: Reason) {
        self.record(id, Event::Unmet(pragma, reason));
    }

    fn record(&mut self, id: LoopId, event: Event) {
        let entry = (id, event);
        if id.source.is_some() && !id.is_edge && self.log.last() != Some(&entry) {
            self.log.push(entry);
        }
    }

    /// Turns the log into an entry for each version.
    pub fn finish(&mut self) {
        let mut log = std::mem::take(&mut self.log);
        log.sort_by_key(|(id, _)| id.source);
        let each = self.loops.iter().flat_map(|source| {
            let [first, last] = [0, 1].map(|past| {
                log.partition_point(|(id, _)| id.source < source.id.source.map(|own| own + past))
            });
            source.versions(&log[first..last])
        });
        self.loops = each.collect();
    }
}

impl LoopReport {
    fn versions(&self, log: &[(LoopId, Event)]) -> Vec<Self> {
        let mut verdicts = Vec::new();
        for (id, event) in log {
            if let Event::Verdict(verdict) = event
                && !verdicts.contains(&(*id, verdict))
            {
                verdicts.push((*id, verdict));
            }
        }
        let removed = Verdict::Scalar { reason: Obstacle::Removed.at(self.span), interleave: 1 };
        verdicts.extend(verdicts.is_empty().then_some((self.id, &removed)));
        let mut versions: Vec<Self> =
            verdicts.into_iter().map(|(id, verdict)| self.version(id, verdict, log)).collect();
        let outline = |version: &Self| Self {
            id: self.id,
            routes: Vec::new(),
            cost: None,
            ..version.clone()
        };
        if versions.iter().all(|version| outline(version) == outline(&versions[0])) {
            versions.sort_by(|a, b| b.cycles().total_cmp(&a.cycles()));
            versions.truncate(1);
            versions[0].id = self.id;
        }
        versions
    }

    fn cycles(&self) -> f32 {
        self.cost.as_ref().map_or(0.0, |cost| cost.cycles)
    }

    fn version(&self, id: LoopId, verdict: &Verdict, log: &[(LoopId, Event)]) -> Self {
        let mut entry = match verdict.clone() {
            Verdict::Vector { lanes, interleave, tail } => {
                Self { id, lanes: Some(lanes), interleave, tail: Some(tail), ..self.clone() }
            }
            Verdict::Scalar { reason, interleave } => {
                Self { id, reason: Some(reason), interleave, ..self.clone() }
            }
        };
        let (mut cost, mut routes) = (None, None);
        for (about, event) in log {
            match event {
                Event::Cost(own) => cost = Some(own),
                Event::Routes(own) => routes = Some(own),
                Event::Verdict(own) => {
                    if let (Some(cost), routes) = (cost.take(), routes.take())
                        && (*about, own) == (id, verdict)
                        && cost.cycles > entry.cycles()
                    {
                        (entry.cost, entry.routes) =
                            (Some(cost.clone()), routes.cloned().unwrap_or_default());
                    }
                }
                Event::Remark(span, remark) if id.descends_from(about) && !entry.has(remark) => {
                    entry.remarks.push((*span, remark.clone()))
                }
                Event::Unmet(pragma, reason) => {
                    _ = entry.unmet.get_or_insert((*pragma, reason.clone()))
                }
                _ => {}
            }
        }
        entry
    }

    pub fn has(&self, remark: &Remark) -> bool {
        self.remarks.iter().any(|(_, own)| own == remark)
    }

    /// When this version runs, unless the loop has only one.
    pub fn condition(&self) -> Option<String> {
        let tests: Vec<String> =
            self.id.version().map(|(when, holds)| describe(when, holds, &self.scalars)).collect();
        (!tests.is_empty()).then(|| tests.join(", and "))
    }
}

fn describe(when: When, holds: bool, scalars: &[String]) -> String {
    let either = |yes: &str, no: &str| if holds { yes } else { no }.to_owned();
    match when {
        When::Condition(line) => format!("if the condition on line {line} is {holds}"),
        When::UnitStrides => either("if its strides are 1", "if a stride is not 1"),
        When::Layout(0) => "in any other layout".to_owned(),
        When::Layout(ones) => {
            let names = scalars.iter().zip(0..u32::BITS).filter(|(_, bit)| ones >> bit & 1 == 1);
            format!("if {}1", String::from_iter(names.map(|(name, _)| format!("`{name}` = "))))
        }
        When::LongRange => either("if the range is long", "if the range is short"),
        When::LongArrays => {
            either("if every search stays in its arrays", "if a search could leave an array")
        }
        When::FullTables => either("if its tables cover their subscripts", "if a table is shorter"),
        When::InnerIsShorter => {
            either("if the inner loop is the shorter", "if the inner loop is the longer")
        }
        When::NoAlias => either("if no rows overlap", "if rows may overlap"),
        When::FewIterations { line, most } => {
            format!("if the trip count on line {line} is {} {most}", either("at most", "over"))
        }
        When::Iterations { line, count } => {
            format!("if the trip count on line {line} {} {count}", either("is", "is not"))
        }
        When::OneTile => {
            either("if the stages' arrays are small", "if the stages' arrays are large")
        }
        When::FitsCache => either("if the nest is small", "if the nest is large"),
        When::Part(number) => format!("in part {number} of the range"),
        When::Piece(number) => format!("for group {number} of its statements"),
    }
}
