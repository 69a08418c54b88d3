//! Argmin and argmax: a reduction that keeps the best key, and payloads from the iteration that had
//! it. The index is a payload like any other. It may also count the iterations that tie for best.
//!
//! ```text
//! if x[i] < best { best = x[i]; at = i; weight = w[i]; }
//! ```
//!
//! The winner is located in each step that improves on the key, or if the loop can be run again,
//! just once after it.

use super::selection::{Assignment, Candidate, assignment, gates, locate, pick};
use super::ties::counts_ties;
use super::{Boxed, Hooks, Overlap, Properties, Recurrence, State};
use crate::ir::{Combine, FpFlags, Inst, LoopInfo, Op, Scalar, Value};
use crate::report::Remark;
use crate::vectorize::emit::{Emitter, vector_loop};
use crate::vectorize::estimate::NOMINAL_VSCALE;
use crate::vectorize::legality::{Analysis, Condition};
use crate::vectorize::plan::Layout;

#[derive(Clone)]
struct Argmin {
    /// Only iterations in which these hold compete.
    conditions: Vec<Condition>,
    key: Key,
    /// Slots, each with what the winner gives it.
    payloads: Vec<(usize, Value)>,
    /// The slot that counts the iterations with the best key.
    ties: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    pub slot: usize,
    pub value: Value,
    pub seeks_greatest: bool,
    /// Of equal keys the last wins, and not the first.
    pub prefers_last: bool,
}

pub fn recognise<'a>(of: &Analysis<'a>, slot: usize) -> Option<Candidate<'a>> {
    let (mut key, conditions) = key_in(of, slot)?;
    let (is_int, mut payloads) = (of.f.elem(key.value).is_int(), Vec::new());
    let others = (0..of.l.carried.len()).filter(|&other| other != slot);
    let ties = others.clone().find(|&other| counts_ties(of, other, key, &conditions));
    for other in others.filter(|&other| Some(other) != ties) {
        let Assignment { conditions: mut own, value } = assignment(of, other);
        let Some(compared) = take_comparison(of, slot, &mut own) else { continue };
        // Equal integers cannot be told apart, so the first payload may settle ties.
        if is_int && payloads.is_empty() {
            key.prefers_last = compared.prefers_last;
        }
        payloads.push((compared == key && own == conditions).then_some((other, value))?);
    }
    let update = of.f.def(assignment(of, slot).value).filter(|inst| inst.result() != key.value);
    let is_reduction = update.is_some_and(|inst| is_int || inst.flags.contains(FpFlags::NSZ));
    let argmin = Argmin { conditions, key, payloads, ties };
    (argmin.slots().len() > 1 || !is_reduction)
        .then(|| Candidate { inputs: argmin.inputs().collect(), recurrence: Box::new(argmin) })
}

/// The key that `slot` keeps the best of, and the conditions on which it is looked at.
pub fn key_in(of: &Analysis<'_>, slot: usize) -> Option<(Key, Vec<Condition>)> {
    let Assignment { mut conditions, value } = assignment(of, slot);
    if let Some(key) = take_comparison(of, slot, &mut conditions) {
        return (key.value == value).then_some((key, conditions));
    }
    let (best, inst) = (of.l.carried[slot], of.f.def(value)?);
    let side = inst.args.iter().position(|&arg| arg == best)?;
    let prefers_last = match inst.op {
        Op::Min | Op::Max if of.f.elem(best).is_int() => false,
        Op::Lesser | Op::Greater if side == 1 || inst.flags.contains(FpFlags::NNAN) => side == 0,
        _ => return None,
    };
    let seeks_greatest = matches!(inst.op, Op::Max | Op::Greater);
    Some((Key { slot, value: inst.args[1 - side], seeks_greatest, prefers_last }, conditions))
}

/// Takes the comparison of a new key with the best so far, in `slot`, out of `conditions`.
fn take_comparison(of: &Analysis<'_>, slot: usize, conditions: &mut Vec<Condition>) -> Option<Key> {
    // Masks have no minimum or maximum.
    let best = Some(of.l.carried[slot]).filter(|&best| of.f.elem(best) != Scalar::Bool)?;
    let as_key = |&(condition, truth): &Condition| {
        let inst = of.f.def(condition).filter(|inst| matches!(inst.op, Op::Lt | Op::Le))?;
        let side = inst.args.iter().position(|&arg| arg == best)?;
        let (seeks_greatest, prefers_last) = ((side == 0) == truth, (inst.op == Op::Le) == truth);
        // The opposite of a float comparison is true of a NaN.
        (truth || of.f.elem(best).is_int()).then(|| Key {
            slot,
            value: inst.args[1 - side],
            seeks_greatest,
            prefers_last,
        })
    };
    let (position, key) = conditions.iter().enumerate().find_map(|(k, c)| Some((k, as_key(c)?)))?;
    conditions.remove(position);
    Some(key)
}

impl Recurrence for Argmin {
    fn slots(&self) -> Vec<usize> {
        self.kept().map(|(slot, _)| slot).chain(self.ties).collect()
    }

    fn properties(&self) -> Properties {
        Properties {
            overlap: Overlap::AcrossSteps,
            counts_iterations: self.ties.is_some(),
            ..Properties::PLAIN
        }
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::ArgminInLoop)
    }

    /// Stores are in the way, since a C caller's arrays may be one.
    fn deferred<'a>(&self, of: &Analysis<'a>) -> Option<Boxed<'a>> {
        let is_plain = |inst: &Inst| {
            !inst.op.may_exit() && inst.op.writes().is_none() && inst.as_loop().is_none()
        };
        if of.has_exit() || self.ties.is_some() || !of.f.walk(of.l.body).all(is_plain) {
            return None;
        }
        let statements = of.apart_from_loop(self.inputs(), None, |_| false)?;
        Some(Box::new(Deferred { argmin: self.clone(), statements }))
    }
}

impl Hooks for Argmin {
    /// The source's scalars: the key, the payloads and the count of ties.
    type State = Vec<Value>;

    fn start(&self, e: &mut Emitter<'_>) -> Vec<Value> {
        self.initial(e)
    }

    /// Most steps change nothing, and cost one test. The others find their lane from scratch, so
    /// no step waits for the one before.
    fn step(&self, e: &mut Emitter<'_>, mut old: Vec<Value>, _: Option<Vec<Value>>) -> Vec<Value> {
        let count = old.pop_if(|_| self.ties.is_some());
        let (key, gates) = (self.key, gates(e, &self.conditions));
        let (bests, best) = (key.best_of_parts(e, &gates), e.splat(old[0]));
        let improving = key.improving(e, best, bests);
        let improves = e.op(Op::Any, &[improving]);
        let improved = |e: &mut Emitter<'_>| {
            let best = e.op(Op::Reduce(key.combine(e)), &[bests]);
            let everywhere = e.splat(best);
            let hits = key.equals(e, everywhere, &gates);
            // The filling of lanes that have no key can tie with the best so far.
            let is_float = e.rw.b.elem(best).is_float();
            let may_miss = key.prefers_last && (is_float || gates.iter().any(Option::is_some));
            let has_hit = if may_miss { e.any(&hits) } else { e.rw.b.bool(true) };
            let found = |e: &mut Emitter<'_>| {
                let mut winner = self.winner(e, &hits);
                // Only the lane itself tells which zero it is.
                winner[0] = if is_float { winner[0] } else { best };
                winner
            };
            e.branch(has_hit, false, found, |_| old.clone())
        };
        let mut new = e.branch(improves, true, improved, |_| old.clone());
        new.extend(count.map(|count| self.count_ties(e, count, [old[0], new[0]])));
        new
    }

    fn finish(&self, _: &mut Emitter<'_>, winner: Vec<Value>, _: Value) -> Vec<Value> {
        winner
    }
}

impl Argmin {
    /// The key and the payloads, with their slots.
    fn kept(&self) -> impl Iterator<Item = (usize, Value)> {
        [(self.key.slot, self.key.value)].into_iter().chain(self.payloads.iter().copied())
    }

    fn initial(&self, e: &Emitter<'_>) -> Vec<Value> {
        self.slots().into_iter().map(|slot| e.initial[slot]).collect()
    }

    /// The count of ties after a step that has taken the best key from `old` to `new`.
    fn count_ties(&self, e: &mut Emitter<'_>, count: Value, [old, new]: [Value; 2]) -> Value {
        let (gates, best) = (e.each_part(|e, part| e.gate(&self.conditions, part)), e.splat(new));
        let hits = self.key.equals(e, best, &gates);
        let counts = e.each_part(|e, part| e.op(Op::CountTrue, &[hits[part]]));
        let (ties, elem) = (e.tree(&Op::Add, &counts), e.rw.b.elem(count));
        let is_beaten = Key { prefers_last: false, ..self.key }.improving(e, old, new);
        let zero = e.rw.b.int(elem, 0);
        let terms = [e.op(Op::Select, &[is_beaten, zero, count]), e.rw.b.convert(ties, elem)];
        e.op(Op::Add, &terms)
    }

    fn inputs(&self) -> impl Iterator<Item = Value> {
        self.conditions
            .iter()
            .map(|&(condition, _)| condition)
            .chain(self.kept().map(|(_, value)| value))
    }

    /// What the winner among `hits`, the lanes with the best key, gives the slots.
    fn winner(&self, e: &mut Emitter<'_>, hits: &[Value]) -> Vec<Value> {
        let lane = locate(e, hits, self.key.prefers_last);
        self.kept().map(|(_, value)| pick(e, value, lane)).collect()
    }
}

impl Key {
    fn combine(self, e: &Emitter<'_>) -> Combine {
        match (e.slot_type(self.slot).is_float(), self.seeks_greatest) {
            (true, true) => Combine::Greater,
            (true, false) => Combine::Lesser,
            (false, true) => Combine::Max,
            (false, false) => Combine::Min,
        }
    }

    /// The lanes in which `new` takes the place of `old`.
    fn improving(self, e: &mut Emitter<'_>, old: Value, new: Value) -> Value {
        let sides = if self.seeks_greatest { [old, new] } else { [new, old] };
        e.op(if self.prefers_last { Op::Le } else { Op::Lt }, &sides)
    }

    /// For each part, the lanes that may be chosen and have the key `best`.
    fn equals(self, e: &mut Emitter<'_>, best: Value, gates: &[Option<Value>]) -> Vec<Value> {
        e.each_part(|e, part| {
            let pair = [e.vector(self.value, part), best];
            let equal = e.op(Op::Eq, &pair);
            e.both(gates[part], Some(equal)).unwrap_or(equal)
        })
    }

    /// The best key of each lane over the parts, NaNs aside.
    fn best_of_parts(self, e: &mut Emitter<'_>, gates: &[Option<Value>]) -> Value {
        let combine = self.combine(e);
        let worst = e.identity(combine, e.slot_type(self.slot));
        gates.iter().enumerate().fold(worst, |bests, (part, &gate)| {
            let keys = e.vector(self.value, part);
            let keys = e.blend(gate, keys, worst);
            e.op(combine.op(), &[keys, bests])
        })
    }

    fn stamp_type(self, e: &Emitter<'_>) -> Scalar {
        Scalar::int(e.slot_type(self.slot).bits(), true)
    }

    /// How stamps combine, so that the one to look at is left, and the stamp of a lane with no key.
    fn stamp_order(self, e: &Emitter<'_>) -> (Combine, i128) {
        if self.prefers_last {
            (Combine::Max, -1)
        } else {
            (Combine::Min, self.stamp_type(e).highest())
        }
    }

    /// How many low bits of an iteration's number a stamp drops.
    fn stamp_shift(self, e: &mut Emitter<'_>) -> Value {
        let bounds = [e.rw.get(e.body.of.l.end), e.start];
        let count = e.op(Op::Sub, &bounds);
        let excess = e.rw.b.op_int(Op::Shr, count, (self.stamp_type(e).bits() - 2).into());
        let pair = [e.rw.b.index(64), e.op(Op::LeadingZeros, &[excess])];
        e.op(Op::Sub, &pair)
    }
}

/// An argmin whose winner is located after the loop.
///
/// Each lane keeps its best key, and a *stamp* that tells in which step it saw that. No step branches
/// or waits for more than one operation. Afterwards the best of the lanes is looked for again, in the
/// stamped step alone. A stamp is as wide as a key, so in a long range it stands for several steps.
struct Deferred<'a> {
    argmin: Argmin,
    /// They compute its inputs again.
    statements: Vec<&'a Inst>,
}

struct Leaders {
    keys: Value,
    stamps: Value,
}

impl State for Leaders {
    fn from_values(values: &[Value]) -> Self {
        Self { keys: values[0], stamps: values[1] }
    }
    fn into_values(self) -> Vec<Value> {
        vec![self.keys, self.stamps]
    }
}

impl Recurrence for Deferred<'_> {
    fn slots(&self) -> Vec<usize> {
        self.argmin.slots()
    }

    fn properties(&self) -> Properties {
        self.argmin.properties()
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(Remark::ArgminAfterLoop)
    }
}

impl Hooks for Deferred<'_> {
    type State = Leaders;

    fn start(&self, e: &mut Emitter<'_>) -> Leaders {
        let key = self.argmin.key;
        let (ty, (_, none)) = (e.vector_of(key.stamp_type(e)), key.stamp_order(e));
        Leaders { keys: e.splat(e.initial[key.slot]), stamps: e.rw.b.int(ty, none) }
    }

    fn step(&self, e: &mut Emitter<'_>, old: Leaders, _: Option<Leaders>) -> Leaders {
        let (key, gates) = (self.argmin.key, gates(e, &self.argmin.conditions));
        let bests = key.best_of_parts(e, &gates);
        let improving = key.improving(e, old.keys, bests);
        let pair = [e.op(Op::Sub, &[e.head, e.start]), key.stamp_shift(e)];
        let stamp = e.op(Op::Shr, &pair);
        let stamp = e.rw.b.convert(stamp, key.stamp_type(e));
        let stamp = e.splat(stamp);
        Leaders {
            keys: e.op(key.combine(e).op(), &[bests, old.keys]),
            stamps: e.op(Op::Select, &[improving, stamp, old.stamps]),
        }
    }

    fn finish<'a>(
        &'a self,
        e: &mut Emitter<'a>,
        Leaders { keys, stamps }: Leaders,
        end: Value,
    ) -> Vec<Value> {
        let key = self.argmin.key;
        let (order, none) = key.stamp_order(e);
        let best = e.op(Op::Reduce(key.combine(e)), &[keys]);
        let best = e.splat(best);
        let (is_best, unstamped) =
            (e.op(Op::Eq, &[keys, best]), e.rw.b.int(e.rw.b.ty(stamps), none));
        let stamps = e.op(Op::Select, &[is_best, stamps, unstamped]);
        let stamp = e.op(Op::Reduce(order), &[stamps]);
        let is_stamped = e.rw.b.op_int(Op::Ne, stamp, none);
        let search = |e: &mut Emitter<'a>| {
            let stamp = e.rw.b.convert(stamp, Scalar::I64);
            let pair = [e.rw.b.op_int(Op::Add, stamp, key.prefers_last.into()), key.stamp_shift(e)];
            let offset = e.op(Op::Shl, &pair);
            let origin = e.op(Op::Add, &[e.start, offset]);
            self.search(e, best, [origin, end])
        };
        e.branch(is_stamped, false, search, |e| self.argmin.initial(e))
    }
}

impl<'a> Deferred<'a> {
    /// Looks for `best` a vector at a time: onward from `origin`, or if the last of equal keys wins,
    /// back from the end of the step that starts there.
    fn search(&self, e: &mut Emitter<'a>, best: Value, [origin, end]: [Value; 2]) -> Vec<Value> {
        let (key, initial) = (self.argmin.key, self.argmin.initial(e));
        let (stride, step) = (e.iterations(1), e.iterations(e.plan.interleave));
        let (mut range, mut top) = ([origin, end], end);
        if key.prefers_last {
            let step_end = e.op(Op::Add, &[origin, step]);
            top = e.op(Op::Min, &[step_end, end]);
            range = [e.rw.b.index(0), e.op(Op::Sub, &[top, e.start])];
        }
        let expected = e.plan.stride.at(NOMINAL_VSCALE) * e.plan.interleave.div_ceil(2);
        let info = LoopInfo { expected_trips: Some(expected), ..vector_loop() };
        let results = e.repeat(info, &[&range[..], &[stride], &initial].concat(), |e, params| {
            let (mut head, last) = (params[0], e.op(Op::Sub, &[top, stride]));
            if key.prefers_last {
                let back = e.op(Op::Sub, &[last, params[0]]);
                head = e.op(Op::Max, &[back, e.start]);
            } else if e.fills_vector {
                head = e.op(Op::Min, &[head, last]);
            }
            e.enter(if e.fills_vector { Layout::Full(1) } else { Layout::Masked(1) }, head, end);
            e.run_statements(&self.statements);
            let gates = gates(e, &self.argmin.conditions);
            let hits = key.equals(e, best, &gates);
            let has_hit = e.any(&hits);
            let kept =
                e.branch(has_hit, true, |e| self.argmin.winner(e, &hits), |_| initial.clone());
            [vec![has_hit], kept].concat()
        });
        results[1..].to_vec()
    }
}
