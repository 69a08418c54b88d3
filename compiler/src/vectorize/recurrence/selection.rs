//! What the recurrences share that select one iteration and keep values from it.

use super::Boxed;
use crate::ir::{Inst, Op, Scalar, Value};
use crate::vectorize::emit::Emitter;
use crate::vectorize::legality::{Analysis, Condition};

/// Recognising one of these walks the loop, so only so many carried values are tried.
pub const MAX_CANDIDATES: usize = 32;

/// A recurrence, and the statements that it takes the place of.
pub struct Claim<'a> {
    pub recurrence: Boxed<'a>,
    pub statements: Vec<&'a Inst>,
}

/// A selection that holds if nothing else in the loop reads its slots.
pub struct Candidate<'a> {
    pub recurrence: Boxed<'a>,
    /// The values of the loop that it reads.
    pub inputs: Vec<Value>,
}

/// Tries to recognise a selection by one of its slots.
pub type Recogniser = for<'a> fn(&Analysis<'a>, usize) -> Option<Candidate<'a>>;

pub fn claims<'a>(of: &Analysis<'a>, recognisers: &[Recogniser]) -> Vec<Claim<'a>> {
    let slots = 0..of.l.carried.len().min(MAX_CANDIDATES);
    let candidates = recognisers
        .iter()
        .flat_map(|recognise| slots.clone().filter_map(|slot| recognise(of, slot)));
    let mut found: Vec<Claim<'a>> = Vec::new();
    for Candidate { recurrence, inputs } in candidates {
        let slots = recurrence.slots();
        let roots: Vec<Value> = slots.iter().map(|&slot| of.l.carried[slot]).collect();
        let (statements, values) = of.dependents(&roots, |_| false);
        if statements.iter().all(|inst| inst.op.is_pure())
            && of.stays_within(&values, &slots)
            && !inputs.iter().any(|input| values.contains(input))
            && !found
                .iter()
                .flat_map(|earlier| earlier.recurrence.slots())
                .any(|slot| slots.contains(&slot))
        {
            found.push(Claim { recurrence, statements });
        }
    }
    found
}

/// A carried value is given `value` if the conditions hold, and stays as it is otherwise.
pub struct Assignment {
    pub conditions: Vec<Condition>,
    pub value: Value,
}

pub fn assignment(of: &Analysis<'_>, slot: usize) -> Assignment {
    let (carried, mut value, mut conditions) = (of.l.carried[slot], of.l.next[slot], Vec::new());
    while let Some([condition, yes, no]) = of.f.operands(value, &Op::Select)
        && (yes == carried || no == carried)
    {
        of.add_condition(&mut conditions, condition, no == carried);
        value = if no == carried { yes } else { no };
    }
    Assignment { conditions, value }
}

/// For each part, the lanes that the step commits and in which `conditions` hold. Lanes that an
/// earlier step has run are among them.
pub fn gates(e: &mut Emitter<'_>, conditions: &[Condition]) -> Vec<Option<Value>> {
    e.each_part(|e, part| {
        let counting = e.counting(part, false);
        e.narrowed(counting, conditions, part)
    })
}

/// How far into the step the first or last true lane is. There must be one.
pub fn locate(e: &mut Emitter<'_>, hits: &[Value], last: bool) -> Value {
    let lanes = e.plan.lanes;
    if !lanes.scalable && hits.len() > 1 && lanes.min * hits.len() as u32 <= 64 {
        let words = e.each_part(|e, part| {
            let bits = e.op(Op::MaskToBits, &[hits[part]]);
            e.rw.b.op_int(Op::Shl, bits, (lanes.min * part as u32).into())
        });
        let word = e.tree(&Op::Or, &words);
        let zeros = e.op(if last { Op::LeadingZeros } else { Op::TrailingZeros }, &[word]);
        let lane = e.rw.b.op_int(Op::Xor, zeros, if last { 63 } else { 0 });
        return e.rw.b.convert(lane, Scalar::I64);
    }
    let mut found = e.each_part(|e, part| {
        let lane = e.op(if last { Op::LastTrue } else { Op::FirstTrue }, &[hits[part]]);
        let none = if last { e.rw.b.index(-1) } else { e.count(lanes) };
        (e.op(Op::Ne, &[lane, none]), e.op(Op::Add, &[e.parts[part].offset, lane]))
    });
    if !last {
        found.reverse();
    }
    found[1..]
        .iter()
        .fold(found[0].1, |other, &(is_hit, lane)| e.op(Op::Select, &[is_hit, lane, other]))
}

/// `value` in the iteration that lies `lane` into the step.
pub fn pick(e: &mut Emitter<'_>, value: Value, lane: Value) -> Value {
    e.set_aside(value);
    e.in_lane(value, lane)
}
