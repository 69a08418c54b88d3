//! What a schedule of a nest costs, planned as the vectorizer would plan it.

use super::candidates::is_innermost;
use crate::ir::{Function, Inst, Loop, LoopId, Value};
use crate::legalize::Pricer;
use crate::vectorize::decide::Decisions;
use crate::vectorize::legality::parts;
use crate::vectorize::plan::Plan;

#[derive(Clone, Debug, Default)]
pub struct Price {
    /// Infinite if a pragma cannot be met.
    pub cycles: f32,
    /// In source order.
    pub vectorized: Vec<Vectorized>,
}

/// A loop that would be vectorized.
#[derive(Clone, Copy, Debug)]
pub struct Vectorized {
    pub counter: Value,
    pub id: LoopId,
    pub plan: Plan,
    /// It has loops inside it.
    pub is_outer: bool,
}

impl Price {
    pub fn of(f: &Function, pricer: &mut Pricer<'_>) -> Self {
        let decisions = Decisions::without_tails(f, pricer);
        let loops = f.insts(&f.body).flat_map(|inst| parts(f, inst)).filter_map(Inst::as_loop);
        let mut outermost: Vec<_> =
            loops.filter(|l| decisions.by_loop.contains_key(&l.counter)).collect();
        let planned = |l: &Loop<'_>| decisions.by_loop[&l.counter].plan.clone().ok();
        let mut vectorized: Vec<_> =
            outermost.iter().filter_map(|l| Some((*l, planned(l)?))).collect();
        vectorized.dedup_by(|(later, _), (earlier, _)| f.is_inside(later.counter, earlier.body));
        outermost.dedup_by(|later, earlier| f.is_inside(later.counter, earlier.body));
        Self {
            cycles: outermost.iter().map(|&l| decisions.cycles(l).unwrap_or(f32::INFINITY)).sum(),
            vectorized: vectorized
                .into_iter()
                .map(|(l, plan)| Vectorized {
                    counter: l.counter,
                    id: l.id(),
                    plan,
                    is_outer: !is_innermost(f, l),
                })
                .collect(),
        }
    }

    pub fn vectorizes(&self, id: LoopId) -> bool {
        self.vectorized.iter().any(|l| l.id.source == id.source)
    }
}
