//! Lets a filter store whole vectors, where masked stores are slow. A pass from the end of the range
//! finds the point up to which later iterations are sure to overwrite the spare lanes.

use super::first_order::next_lanes;
use super::{Boxed, CompressIndex};
use crate::ir::{Inst, Op, Value};
use crate::vectorize::emit::{Emitter, vector_loop};
use crate::vectorize::legality::Analysis;
use crate::vectorize::plan::Layout;

/// How to find out, ahead of a filter, what it will select.
#[derive(Clone, Debug)]
pub struct Lookahead<'a> {
    /// The number of the recurrence.
    pub cursor: usize,
    /// They compute its conditions.
    pub statements: Vec<&'a Inst>,
    /// The slot of a value from the iteration before, and the further statements that need it.
    pub previous: Option<(usize, Vec<&'a Inst>)>,
}

impl Lookahead<'_> {
    /// For a loop whose filters are sure to go on to the end, unless an output is too short.
    pub fn of_filters<'a>(
        of: &Analysis<'a>,
        recurrences: &[Boxed<'a>],
    ) -> Option<Vec<Lookahead<'a>>> {
        let cursors = recurrences
            .iter()
            .enumerate()
            .filter_map(|(number, it)| Some((number, it.as_compress_index()?)));
        let cursors: Vec<(usize, &CompressIndex)> = cursors.collect();
        let is_user =
            |inst: &Inst| cursors.iter().any(|(_, cursor)| cursor.users.contains(&inst.args[0]));
        let insts = || of.f.walk(of.l.body);
        let stores: Vec<&Inst> = insts().filter(|inst| inst.op.writes().is_some()).collect();
        let filled: Vec<_> = stores
            .iter()
            .filter(|inst| is_user(inst))
            .filter_map(|inst| inst.op.writes())
            .collect();
        let is_alone =
            |&array: &_| stores.iter().all(|inst| inst.op.writes() != Some(array) || is_user(inst));
        // In place, the spare lanes must fall on elements that the step has read.
        let is_passed = |inst: &Inst| {
            let slope = of.uniformity.slope(&of.polynomials.of(inst.args[0]));
            let is_in_step = !of.is_independent
                && cursors.iter().all(|(_, cursor)| cursor.pace == 1)
                && slope.and_then(|slope| slope.as_constant()) == Some(1);
            is_in_step || inst.op.reads().is_some_and(|array| !filled.contains(&array))
        };
        // Under a promise of independence, stores to one array were not compared.
        let is_shared = of.is_independent
            && filled.iter().any(|array| filled.iter().filter(|other| *other == array).count() > 1);
        if of.has_exit()
            || is_shared
            || cursors.iter().any(|(_, cursor)| cursor.descends)
            || filled.is_empty()
            || !filled.iter().all(is_alone)
        {
            return None;
        }
        if !insts().all(|inst| {
            if inst.op.may_exit() {
                is_user(inst)
            } else {
                inst.op.reads().is_none() || is_passed(inst)
            }
        }) {
            return None;
        }

        let is_changed = |array| {
            !filled.contains(&array) && stores.iter().any(|store| store.op.writes() == Some(array))
        };
        let previous =
            recurrences.iter().find(|it| it.properties().is_first_order).map(|it| it.slots()[0]);
        let each = cursors.iter().map(|&(number, cursor)| {
            let conditions = || cursor.conditions.iter().map(|&(condition, _)| condition);
            if let Some(statements) = of.apart_from_loop(conditions(), None, is_changed) {
                return Some(Lookahead { cursor: number, statements, previous: None });
            }
            let (slot, carried) = previous.map(|slot| (slot, of.l.carried[slot]))?;
            let values = conditions().chain([of.l.next[slot]]);
            let mut statements = of.apart_from_loop(values, Some(carried), is_changed)?;
            let (_, waiting) = of.dependents(&[carried], |_| false);
            let later: Vec<&Inst> = statements
                .extract_if(.., |inst| inst.results.iter().any(|it| waiting.contains(it)))
                .collect();
            // The first lane is given any value, which must not be taken for a position.
            later.iter().all(|inst| inst.op.is_pure()).then_some(Lookahead {
                cursor: number,
                statements,
                previous: Some((slot, later)),
            })
        });
        each.collect()
    }
}

/// Where vectors end from each of which on every filter still selects a whole vector's worth.
/// It may store those whole, since it will write their spare lanes again.
pub fn overwritten_end(e: &mut Emitter<'_>, end: Value) -> Value {
    let filters = e.body.lookahead.as_deref().unwrap_or_default();
    let (stride, zero) = (e.iterations(1), e.rw.b.index(0));
    let count = e.op(Op::Sub, &[end, e.start]);
    // The steps that look ahead are counted from here, and must be in phase like any other.
    let period = e.body.patterns.phase.as_ref().map_or(1, |&(_, factor)| factor);
    let odd = e.rw.b.op_int(Op::And, count, (period - 1).into());
    let end = e.op(Op::Sub, &[end, odd]);
    let (ahead, last) = (e.op(Op::Sub, &[count, odd]), e.op(Op::Sub, &[end, stride]));

    // An error at one cursor would leave the spare lanes of another as they are. And a load for one
    // filter may be in its array only because the check of another has passed.
    let has_room = if filters.len() < 2 { e.rw.b.bool(true) } else { outputs_hold(e, count) };
    let bound = e.last_head(1, ahead);
    let args = [zero, e.op(Op::Select, &[has_room, bound, zero]), stride, zero];
    let safe_end = filters.iter().fold(end, |safe_end, filter| {
        let results = e.repeat(vector_loop(), &args, |e, params| {
            let head = e.op(Op::Sub, &[last, params[0]]);
            e.enter(Layout::Full(1), head, end);
            let selected = least_selected(e, filter);
            let total = e.op(Op::Add, &[params[1], selected]);
            vec![e.op(Op::Le, &[stride, total]), total]
        });
        let own = e.op(Op::Sub, &[end, results[0]]);
        e.op(Op::Min, &[safe_end, own])
    });
    e.op(Op::Select, &[has_room, safe_end, e.start])
}

/// How many lanes of the step at hand a filter is sure to select.
fn least_selected<'a>(e: &mut Emitter<'a>, filter: &Lookahead<'a>) -> Value {
    filter.statements.iter().for_each(|statement| e.statement(statement));
    let mut known = None;
    if let Some((slot, later)) = &filter.previous {
        e.define(e.body.of.l.carried[*slot], |e, part| {
            let next = next_lanes(e, *slot, part);
            let shifted = e.shifted_in(next, next);
            e.restored(shifted, *slot)
        });
        later.iter().for_each(|statement| e.statement(statement));
        let one = e.rw.b.index(1);
        let first = e.first_lanes(one);
        known = Some(e.op(Op::Not, &[first]));
    }
    e.settle(None);
    let selected = e.selected(filter.cursor, 0);
    let counted = e.both(Some(selected), known).unwrap_or(selected);
    e.op(Op::CountTrue, &[counted])
}

/// Whether the checks of all cursors pass, even if each moves in all of `count` iterations.
fn outputs_hold(e: &mut Emitter<'_>, count: Value) -> Value {
    let (f, mut tests) = (e.body.of.f, Vec::new());
    for holds in f.walk(e.body.of.l.body).filter(|inst| inst.op.may_exit()).map(|inst| inst.args[0])
    {
        let number = e
            .find_cursor(|cursor| cursor.users.contains(&holds))
            .expect("only cursors are checked");
        let [subscript, extent] =
            f.operands(holds, &Op::InRange).expect("a cursor's check is of bounds");
        let (_, subscript) = e.record_at(number, subscript);
        if subscript
            .atoms()
            .chain([extent])
            .any(|atom| f.is_inside(atom, e.body.of.l.body) && !e.varies(atom))
        {
            return e.rw.b.bool(false);
        }
        let (first, extent) =
            (e.at_cursor(number, &subscript, e.initial[e.cursor(number).slot]), e.rw.get(extent));
        let room = e.op(Op::Sub, &[extent, first]);
        let room = e.rw.b.op_int(Op::Div, room, e.pace(number, &subscript).0.into());
        tests.extend([e.op(Op::InRange, &[first, extent]), e.op(Op::Le, &[count, room])]);
    }
    e.rw.b.all(tests)
}
