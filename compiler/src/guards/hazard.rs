//! Fourier-Motzkin elimination of a loop's counter from a *hazard*, the conjunction under which a
//! check fails. "`i >= len` for some `i` in `0..n`" becomes "`n - 1 >= len` and `n > 0`".
//!
//! A hazard's *violation* is the failed test itself, and its *context* is what the branches and
//! loops around the check have tested.

use super::cases::in_terms_of_counter;
use crate::analysis::exact::{Bound, Exact};
use crate::analysis::facts::{Facts, Literal, conjuncts};
use crate::ir::{Interval, Op, Type, Value};
use crate::loops::{Hazard, Parts};

/// A loop that a hazard is to leave.
#[derive(Clone, Debug)]
pub struct Crossing {
    pub counter: Value,
    pub bounds: [Exact; 2],
    /// The number of loops around it.
    pub depth: u32,
    pub has_stop: bool,
}

/// A hazard that begins at some iteration: where `context` and `bound`, on the counter, hold.
#[derive(Clone, Debug)]
pub struct Clip {
    pub context: Parts,
    pub bound: Bound,
    /// Not every iteration makes the check.
    pub is_conditional: bool,
}

pub const MOST_PARTS: usize = 16;
const MOST_CASES: usize = 8;

impl Parts {
    pub fn of(inequality: Exact) -> Self {
        Self { inequalities: vec![inequality.reduced()], literals: Vec::new() }
    }

    /// What `literal` says, as inequalities where it can be said so.
    pub fn saying(facts: &mut Facts<'_>, literal: Literal) -> Self {
        let mut parts = Self::default();
        for leaf in conjuncts(facts.function(), literal) {
            match facts.inequalities(leaf).filter(|all| !all.iter().any(Exact::is_lost)) {
                Some(all) => parts.inequalities.extend(all.into_iter().map(Exact::reduced)),
                None => parts.literals.push(leaf),
            }
        }
        parts
    }

    pub fn extend(&mut self, other: &Self) {
        self.inequalities.extend_from_slice(&other.inequalities);
        self.literals.extend_from_slice(&other.literals);
    }

    pub fn count(&self) -> usize {
        self.inequalities.len() + self.literals.len()
    }

    /// Sorts the parts, and drops those that always hold or that one of their shape implies.
    fn tidy(&mut self, facts: &Facts<'_>) {
        self.inequalities.retain(|part| part.range(facts.function()).low < 0);
        self.inequalities.sort();
        self.inequalities.dedup_by(|later, earlier| {
            !later.is_lost() && !earlier.is_lost() && later.shape() == earlier.shape()
        });
        self.literals.sort();
        self.literals.dedup();
    }
}

impl Hazard {
    /// The ways in which `condition` can be false: one for each side of a range.
    pub fn all_of(facts: &mut Facts<'_>, condition: Value) -> Vec<Self> {
        let mut ways = Vec::new();
        for leaf in conjuncts(facts.function(), Literal::new(condition, true)) {
            match needs(facts, leaf) {
                Some(all) => ways.extend(all.iter().map(|need| Parts::of(need.opposite()))),
                None => ways.push(Parts::saying(facts, leaf.negated())),
            }
        }
        let all = ways.into_iter().map(|violation| Self { violation, ..Self::default() });
        all.filter(|hazard| !hazard.is_refuted(facts)).collect()
    }

    fn is_refuted(&self, facts: &mut Facts<'_>) -> bool {
        self.violation.inequalities.iter().any(|part| facts.proves(&part.opposite()))
    }

    pub fn inequalities(&self) -> impl Iterator<Item = &Exact> {
        self.violation.inequalities.iter().chain(&self.context.inequalities)
    }

    pub fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.violation.literals.iter().chain(&self.context.literals)
    }

    /// Hazards, invariant in the loop, of which one holds if this does in some iteration.
    pub fn across(&self, facts: &mut Facts<'_>, lp: &Crossing) -> Option<Vec<Self>> {
        let size = self.violation.count() + self.context.count();
        if size > MOST_PARTS {
            return None;
        }
        let mut all = Vec::new();
        for case in in_terms_of_counter(self.clone(), facts, lp)? {
            all.extend(case.without_counter(facts, lp)?);
        }
        for hazard in &mut all {
            hazard.violation.tidy(facts);
            hazard.context.tidy(facts);
        }
        all.retain(|hazard| !hazard.is_refuted(facts));
        let is_sound = !all.iter().flat_map(Self::inequalities).any(Exact::is_lost);
        (is_sound && all.len() <= MOST_CASES).then_some(all)
    }

    /// The iterations before which this cannot hold, whatever the loop's branches do.
    pub fn clips(&self, facts: &mut Facts<'_>, lp: &Crossing) -> Option<Vec<Clip>> {
        let mut hazard = self.clone();
        hazard.context.literals.retain(|part| !lp.varies(facts, part.condition));
        hazard.context.inequalities.retain(|part| !part.atoms().any(|x| lp.varies(facts, x)));

        let is_conditional = hazard.context.count() < self.context.count();
        let cases = in_terms_of_counter(hazard, facts, lp)?;
        let clip = |Self { violation, mut context }| {
            let mut first = None;
            context.literals.extend(violation.literals);
            for part in violation.inequalities {
                if !part.mentions(lp.counter) {
                    context.inequalities.push(part);
                } else if first.is_none() {
                    first = facts.bound(&part, lp.counter).filter(|bound| bound.is_lower);
                }
            }
            let is_sound = |bound: &Bound| {
                ![&bound.scale, &bound.rest]
                    .into_iter()
                    .chain(&context.inequalities)
                    .any(Exact::is_lost)
            };
            Some(Clip { bound: first.filter(is_sound)?, context, is_conditional })
        };
        cases.into_iter().map(clip).collect()
    }

    /// The context's inequalities, given a position among them, or else the violation's.
    pub fn side(&mut self, in_context: Option<usize>) -> &mut Vec<Exact> {
        let parts = if in_context.is_some() { &mut self.context } else { &mut self.violation };
        &mut parts.inequalities
    }

    /// Some iteration meets all the parts if each lower bound on the counter is below each upper.
    fn without_counter(mut self, facts: &mut Facts<'_>, lp: &Crossing) -> Option<Vec<Self>> {
        let take = |parts: &mut Parts| -> Vec<Exact> {
            parts.inequalities.extract_if(.., |part| part.mentions(lp.counter)).collect()
        };
        let (wrong, reached) = (take(&mut self.violation), take(&mut self.context));
        let limits = reached.iter().chain(&lp.bounds).map(|part| Bound::on(lp.counter, part));
        let limits: Vec<Bound> = limits.collect::<Option<_>>()?;
        self.context.inequalities.extend(meetings(&limits, &limits)?);
        let known: Option<Vec<Bound>> = wrong.iter().map(|x| facts.bound(x, lp.counter)).collect();
        // A loop that may stop is sure to run its first iteration only.
        let is_worst_first = || known.iter().flatten().all(|bound| !bound.is_lower);
        if lp.has_stop && !(reached.is_empty() && known.is_some() && is_worst_first()) {
            return None;
        }
        let cases = match (known, wrong.as_slice()) {
            (Some(known), _) => vec![known],
            // With a slope of either sign, the worst iteration is the first or the last.
            (None, [only]) if limits.iter().all(|limit| limit.scale.is_unit()) => {
                let (slope, rest) = only.linear_in(lp.counter)?;
                let case = |is_lower| vec![Bound::new(is_lower, slope.clone(), rest.clone())];
                vec![case(true), case(false)]
            }
            (None, _) => return None,
        };
        let hazard = |bounds: Vec<Bound>| {
            let mut hazard = self.clone();
            for (lower, upper) in [(&bounds, &limits), (&limits, &bounds), (&bounds, &bounds)] {
                hazard.violation.inequalities.extend(meetings(lower, upper)?);
            }
            Some(hazard)
        };
        cases.into_iter().map(hazard).collect()
    }

    /// Drops the parts that follow from the others and from the facts. `None` if it cannot hold.
    pub fn pruned(mut self, facts: &mut Facts<'_>) -> Option<Self> {
        if self.literals().any(|part| facts.implies(part.negated())) {
            return None;
        }
        self.context.literals.retain(|&part| !facts.implies(part));
        let wrong = self.violation.inequalities.len();
        for position in (0..wrong + self.context.inequalities.len()).rev() {
            let in_context = position.checked_sub(wrong);
            let part = self.side(in_context).remove(in_context.unwrap_or(position));
            let [follows, clashes] =
                self.given(facts, |facts| [facts.proves(&part), facts.proves(&part.opposite())]);
            if clashes {
                return None;
            } else if !follows {
                self.side(in_context).insert(in_context.unwrap_or(position), part);
            }
        }
        Some(self)
    }

    /// Whether `other` holds wherever this does, so that a guard against it serves both.
    pub fn is_within(&self, other: &Self, facts: &mut Facts<'_>) -> bool {
        other.literals().all(|part| self.literals().any(|own| own == part))
            && self.given(facts, |facts| other.inequalities().all(|part| facts.proves(part)))
    }

    fn given<T>(&self, facts: &mut Facts<'_>, ask: impl FnOnce(&mut Facts<'_>) -> T) -> T {
        let mark = facts.mark();
        self.inequalities().for_each(|part| facts.assume_inequality(part));
        let answer = ask(facts);
        facts.forget(mark);
        answer
    }
}

impl Crossing {
    pub fn varies(&self, facts: &Facts<'_>, value: Value) -> bool {
        facts.levels().of(value) > self.depth
    }
}

/// Inequalities that make a test of a range true, even if its operands' arithmetic could wrap.
fn needs(facts: &mut Facts<'_>, literal: Literal) -> Option<Vec<Exact>> {
    let (op, a, b) = facts.comparison(literal.condition)?;
    if facts.function().ty(a) != Type::INDEX || matches!(op, Op::Eq | Op::Ne) {
        return None;
    }
    let (low, high, gap) = match (op, literal.truth) {
        (Op::InRange, true) => {
            let subscript = facts.unwrapped(a);
            return Some(vec![subscript.below(&facts.value(b)), subscript]);
        }
        (Op::InRange, false) => return None,
        (_, true) => (a, b, *op == Op::Lt),
        (_, false) => (b, a, *op == Op::Le),
    };
    let (least, most) = (facts.unwrapped(low), facts.unwrapped(high));
    let mut all = vec![(&most - &least).plus(-i128::from(gap))];
    if facts.value(low) != least || facts.value(high) != most {
        all.extend([least.plus(Interval::NO_WRAP.high), (-&most).plus(Interval::NO_WRAP.high)]);
    }
    Some(all)
}

/// What the lower bounds of one list and the upper bounds of another give, if that loses nothing.
fn meetings(lower: &[Bound], upper: &[Bound]) -> Option<Vec<Exact>> {
    let lower = lower.iter().filter(|bound| bound.is_lower);
    let pairs = lower.flat_map(|a| upper.iter().filter(|b| !b.is_lower).map(move |b| (a, b)));
    pairs.map(|(a, b)| (a.scale.is_unit() || b.scale.is_unit()).then(|| a.meet(b))).collect()
}
