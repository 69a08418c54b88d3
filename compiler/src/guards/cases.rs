//! Case analysis of a check's failure condition. It looks through `min`, `max`, division, masks and
//! wrapping arithmetic, until the loop's counter is the only thing that varies in each case.

use super::hazard::{Crossing, MOST_PARTS};
use crate::analysis::exact::{Bound, Exact};
use crate::analysis::facts::{Facts, Literal};
use crate::ir::{Interval, Op, Scalar, Value};
use crate::loops::{Hazard, Parts};

/// How many cases are looked at for one hazard and one loop.
const MOST_STEPS: usize = 24;

/// Hazards of which one holds wherever `hazard` does. `None` if it depends on the loop's data.
pub fn in_terms_of_counter(
    hazard: Hazard,
    facts: &mut Facts<'_>,
    lp: &Crossing,
) -> Option<Vec<Hazard>> {
    let (mut open, mut done) = (vec![hazard], Vec::new());
    for _ in 0..MOST_STEPS {
        let Some(mut hazard) = open.pop() else { return Some(done) };
        let varies = |part: &Literal| lp.varies(facts, part.condition);
        if hazard.violation.literals.iter().any(varies) {
            return None;
        }
        let cases = if let Some(position) = hazard.context.literals.iter().position(varies) {
            let literal = hazard.context.literals.remove(position);
            let case = |parts| {
                let mut hazard = hazard.clone();
                hazard.context.extend(&parts);
                hazard
            };
            alternatives(facts, literal)?.map(case).to_vec()
        } else if let Some((position, atom)) = varying_atom(&hazard, facts, lp) {
            match unless_it_wraps(facts, atom) {
                Some(ideal) if may_be_meant_to_wrap(&hazard, facts, atom, &ideal) => return None,
                Some(ideal) => with_ideal(&hazard, facts, atom, &ideal)?,
                None => with_operands(hazard, facts, lp, position, atom)?,
            }
        } else {
            done.push(hazard);
            continue;
        };
        for case in cases {
            if case.violation.count() + case.context.count() > MOST_PARTS {
                return None;
            }
            let newest = case.violation.inequalities.last();
            if !newest.is_some_and(|part| facts.proves(&part.opposite())) {
                open.push(case);
            }
        }
    }
    None
}

/// An atom other than the counter that varies, and the position of an inequality that it leads.
fn varying_atom(hazard: &Hazard, facts: &Facts<'_>, lp: &Crossing) -> Option<(usize, Value)> {
    hazard.inequalities().enumerate().find_map(|(position, part)| {
        let atom = facts.leading(part)?;
        (atom != lp.counter && lp.varies(facts, atom)).then_some((position, atom))
    })
}

/// The two ways in which a literal that is no conjunction can hold.
fn alternatives(facts: &mut Facts<'_>, literal: Literal) -> Option<[Parts; 2]> {
    let inst = facts.function().def(literal.condition)?;
    if let (Op::Or, true) | (Op::And, false) = (&inst.op, literal.truth) {
        return Some(
            [0, 1].map(|k| Parts::saying(facts, Literal::new(inst.args[k], literal.truth))),
        );
    }
    let (op, a, b) = facts.comparison(literal.condition)?;
    let (a, b) = (facts.value(a), facts.value(b));
    match (op, literal.truth) {
        (Op::Ne, true) | (Op::Eq, false) => Some([a.below(&b), b.below(&a)].map(Parts::of)),
        (Op::InRange, false) => Some([a.opposite(), &a - &b].map(Parts::of)),
        _ => None,
    }
}

/// What `atom` is unless its arithmetic wraps.
fn unless_it_wraps(facts: &mut Facts<'_>, atom: Value) -> Option<Exact> {
    let f = facts.function();
    let inst = f.def(atom)?;
    let ideal = facts.unwrapped(atom);
    if ideal != Exact::atom(atom) {
        return Some(ideal);
    }
    match (&inst.op, inst.args.as_slice()) {
        (Op::Convert, &[a]) if f.elem(a).is_int() => Some(facts.value(a)),
        (Op::Add, &[a, b]) => Some(&facts.value(a) + &facts.value(b)),
        (Op::Sub, &[a, b]) => Some(&facts.value(a) - &facts.value(b)),
        (Op::Mul, &[a, b]) => Some(&facts.value(a) * &facts.value(b)),
        (Op::Shl, &[a, b]) => {
            let amount = f.int_constant(b)?.rem_euclid(f.elem(a).bits().into());
            Some(facts.value(a).times(1 << amount))
        }
        _ => None,
    }
}

/// Unsigned and short numbers often wrap on purpose, and so may a hash that a branch tests.
fn may_be_meant_to_wrap(hazard: &Hazard, facts: &Facts<'_>, atom: Value, ideal: &Exact) -> bool {
    let is_subscript = hazard.violation.inequalities.iter().any(|part| part.mentions(atom));
    let is_hash = ideal.shape().iter().any(|term| term.coefficient.unsigned_abs() > 1 << 24);
    match facts.function().elem(atom) {
        Scalar::I64 => is_hash && !is_subscript,
        Scalar::I32 => !is_subscript,
        _ => true,
    }
}

/// `hazard` with `ideal` in the place of `atom`, and the two hazards that they differ.
fn with_ideal(
    hazard: &Hazard,
    facts: &Facts<'_>,
    atom: Value,
    ideal: &Exact,
) -> Option<Vec<Hazard>> {
    let mut unwrapped = hazard.clone();
    for part in [&mut unwrapped.violation, &mut unwrapped.context]
        .into_iter()
        .flat_map(|x| &mut x.inequalities)
    {
        let (slope, rest) = part.linear_in(atom)?;
        *part = (&(&slope * ideal) + &rest).reduced();
    }
    let ty = facts.function().elem(atom);
    let (least, most) =
        (ty.lowest().max(Interval::NO_WRAP.low), ty.highest().min(Interval::NO_WRAP.high));
    // A branch may be there to keep the arithmetic from wrapping.
    let mut context = hazard.context.clone();
    context.inequalities.retain(|part| !part.mentions(atom));
    let wraps = [ideal.below(&Exact::constant(least)), Exact::constant(most).below(ideal)];
    let wraps = wraps.map(|part| Hazard { violation: Parts::of(part), context: context.clone() });
    Some(wraps.into_iter().chain([unwrapped]).collect())
}

/// `hazard` with its inequality at `position` in the operands of `atom`, which leads it.
fn with_operands(
    mut hazard: Hazard,
    facts: &mut Facts<'_>,
    lp: &Crossing,
    position: usize,
    atom: Value,
) -> Option<Vec<Hazard>> {
    let in_context = position.checked_sub(hazard.violation.inequalities.len());
    let part = hazard.side(in_context).remove(in_context.unwrap_or(position));
    let case = |parts| {
        let mut hazard = hazard.clone();
        hazard.side(in_context).extend(parts);
        hazard
    };
    Some(
        look_through(facts, lp, &part, atom, in_context.is_none())?.into_iter().map(case).collect(),
    )
}

/// Cases, each a conjunction, that say what `part` does in the operands of its leading `atom`.
fn look_through(
    facts: &mut Facts<'_>,
    lp: &Crossing,
    part: &Exact,
    atom: Value,
    is_violation: bool,
) -> Option<Vec<Vec<Exact>>> {
    let f = facts.function();
    let (inst, bound) = (f.def(atom)?, facts.bound(part, atom)?);
    let is_alone =
        || !bound.rest.atoms().chain([inst.args[1]]).any(|other| lp.varies(facts, other));
    let is_sharp = match inst.op {
        Op::Min | Op::Max if (inst.op == Op::Max) == bound.is_lower => {
            return Some(
                inst.args.iter().map(|&x| vec![bound.at(&facts.value(x)).reduced()]).collect(),
            );
        }
        Op::Min | Op::Max => true,
        Op::Div | Op::Shr => bound.scale.is_unit() && f.int_constant(inst.args[1]) > Some(0),
        // These are periodic, so a long loop is likely to reach their bounds.
        Op::Rem => is_violation && is_alone(),
        Op::And => {
            let is_mask = |mask: i128| mask & (mask + 1) == 0;
            is_violation && is_alone() && f.int_constant(inst.args[1]).is_none_or(is_mask)
        }
        _ => false,
    };
    let known = is_sharp.then(|| facts.definition(atom))?;
    let limits = known.iter().filter_map(|fact| Bound::on(atom, fact));
    let opposed = limits.filter(|limit| limit.is_lower != bound.is_lower);
    let mut case: Vec<Exact> = opposed.map(|limit| bound.meet(&limit)).collect();
    // What is divided or masked may be a hash, which is meant to wrap.
    if !matches!(inst.op, Op::Min | Op::Max) {
        let mut wraps = |x| lp.varies(facts, x) && unless_it_wraps(facts, x).is_some();
        case.retain(|part| !part.atoms().any(&mut wraps));
    }
    if case.is_empty() {
        return None;
    }
    // `/` rounds towards zero, so only a limit on zero's side of the quotient gets the slack.
    if inst.op == Op::Div {
        let (dividend, divisor) = (facts.value(inst.args[0]), f.int_constant(inst.args[1])?);
        if !facts.proves(&dividend) {
            let scaled = Bound { rest: bound.rest.times(divisor), ..bound.clone() };
            case.push(bound.rest);
            return Some(vec![case, vec![scaled.at(&dividend).reduced()]]);
        }
    }
    Some(vec![case])
}
