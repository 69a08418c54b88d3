//! Compress indices: `if keep { out[k] = v; k += 1; }`. Such an index, a *cursor* for short, counts
//! the iterations in which a condition holds. Stores at it compress a vector, and loads expand one.
//!
//! It has no lanes, so besides loads and stores the loop may only compare it with a uniform limit.

use rustc_hash::FxHashSet;

use super::affine::count_before;
use super::chain::Chain;
use super::selection::MAX_CANDIDATES;
use super::{Hooks, Overlap, Properties, Recurrence};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{Combine, Inst, Op, Scalar, Value};
use crate::report::Remark;
use crate::vectorize::emit::Emitter;
use crate::vectorize::if_conversion::condition_of;
use crate::vectorize::legality::{Analysis, Condition, MAX_GROUP};

/// It counts the iterations in which the conditions hold, and only those use it to load and store.
#[derive(Clone, Debug)]
pub struct CompressIndex {
    pub slot: usize,
    pub conditions: Vec<Condition>,
    /// The positions of the loads and stores that use it, and the tests of their checks.
    pub users: Vec<Value>,
    /// Its comparisons with uniform values, which any iteration may make.
    pub limits: Vec<Value>,
    /// The elements that its accesses move by at each count.
    pub pace: u32,
    pub descends: bool,
    /// Every iteration stores, as in `out[k] = v; k += c as index;`.
    pub is_eager: bool,
}

impl CompressIndex {
    /// Those of the loop, each with the statements that it takes the place of.
    pub fn all<'a>(of: &Analysis<'a>) -> Vec<(Self, Vec<&'a Inst>)> {
        (0..of.l.carried.len().min(MAX_CANDIDATES)).filter_map(|slot| recognise(of, slot)).collect()
    }

    /// What the limits of `cursor` are compared with, before the first iteration.
    pub fn limited(&self, of: &Analysis<'_>) -> impl Iterator<Item = Polynomial> {
        let (carried, initial) =
            (of.l.carried[self.slot], of.polynomials.of(of.l.initial[self.slot]));
        let compared =
            self.limits.iter().filter_map(|&limit| of.f.def(limit)).flat_map(|inst| &inst.args);
        compared
            .filter(|&&side| of.uniformity.varies(side))
            .map(move |&side| of.polynomials.of(side).substitute(carried, &initial))
    }
}

fn recognise<'a>(of: &Analysis<'a>, slot: usize) -> Option<(CompressIndex, Vec<&'a Inst>)> {
    let carried = Some(of.l.carried[slot]).filter(|&carried| of.f.elem(carried) == Scalar::I64)?;
    let is_limit = |inst: &Inst| compares_with_limit(of, inst, carried);
    let (mut statements, values) =
        of.dependents(&[carried], |inst| inst.op.reads().is_some() || is_limit(inst));
    let limits: Vec<Value> =
        statements.extract_if(.., |inst| is_limit(inst)).map(Inst::result).collect();
    let (users, arithmetic): (Vec<&Inst>, Vec<&Inst>) =
        statements.iter().partition(|inst| !inst.op.is_pure());
    let updates = leading_to(of.l.next[slot], &arithmetic);
    let [term] = Chain::new(of, slot, &updates).terms(of, Combine::Add)?.try_into().ok()?;
    let mut conditions = term.conditions;
    let size = match of.f.operands(term.value, &Op::Convert) {
        Some([flag]) if of.f.elem(flag) == Scalar::Bool => {
            of.add_condition(&mut conditions, flag, true);
            1
        }
        _ => of.f.int_constant(term.value).filter(|size| size.abs() == 1)?,
    };
    let descends = term.is_subtracted != (size < 0);
    let is_eager = !users.is_empty() && users.iter().all(|user| condition_of(user).is_none());

    // Each iteration may store a record.
    let store = users.iter().find(|user| user.op.writes().is_some());
    let pace = store.map_or(Some(1), |store| pace_of(of, store.args[0], carried))?;
    let pace = u32::try_from(pace).ok().filter(|&pace| {
        pace == 1 || (pace > 1 && u64::from(pace) <= MAX_GROUP && !descends && !is_eager)
    })?;
    let follows = |position: Value| pace_of(of, position, carried) == Some(pace.into());
    let is_served = |user: &&Inst| {
        let mut own = Vec::new();
        condition_of(user)
            .into_iter()
            .for_each(|condition| of.add_condition(&mut own, condition, true));
        let bound = |inst: &Inst| {
            inst.op == Op::InRange
                && (follows(inst.args[0]) || pace_of(of, inst.args[0], carried) == Some(1))
                && !of.uniformity.varies(inst.args[1])
        };
        // A check may be made of more lanes than need it.
        let is_check = user.op.may_exit() && of.has_exit();
        (own == conditions
            || is_eager
            || (is_check && conditions.iter().all(|condition| own.contains(condition))))
            && match user.op {
                Op::Load(_) => follows(user.args[0]) && !is_eager && pace == 1,
                Op::Store(_) => follows(user.args[0]) && !values.contains(&user.args[1]),
                Op::Check(_) => of.f.def(user.args[0]).is_some_and(bound),
                _ => false,
            }
    };
    let (_, loaded) = of.dependents(&[carried], |_| false);
    let is_cursor = !conditions.is_empty()
        && users.len() + limits.len() > 0
        && users.iter().all(is_served)
        && of.stays_within(&values, &[slot])
        && conditions.iter().all(|(condition, _)| !loaded.contains(condition));
    let users = users.iter().map(|user| user.args[0]).collect();
    let cursor = CompressIndex { slot, conditions, users, limits, pace, descends, is_eager };
    is_cursor.then_some((cursor, arithmetic))
}

/// How far `position` moves when `cursor` moves by one, if nothing else moves it.
fn pace_of(of: &Analysis<'_>, position: Value, cursor: Value) -> Option<i64> {
    let (slope, rest) = of.polynomials.of(position).linear_in(cursor)?;
    slope.as_constant().filter(|_| of.uniformity.is_uniform(&rest))
}

/// Whether `inst` compares the cursor with a limit.
fn compares_with_limit(of: &Analysis<'_>, inst: &Inst, cursor: Value) -> bool {
    let compares = |[moving, fixed]: [usize; 2]| {
        of.f.elem(inst.args[moving]) == Scalar::I64
            && pace_of(of, inst.args[moving], cursor) == Some(1)
            && of
                .polynomials
                .of(inst.args[moving])
                .atoms()
                .all(|atom| atom == cursor || !of.f.is_inside(atom, of.l.body))
            && !of.uniformity.varies(inst.args[fixed])
    };
    matches!(inst.op, Op::Lt | Op::Le | Op::Eq | Op::Ne)
        && [[0, 1], [1, 0]].into_iter().any(compares)
}

/// Those of `statements` that compute `value`.
fn leading_to<'a>(value: Value, statements: &[&'a Inst]) -> Vec<&'a Inst> {
    let mut needed = FxHashSet::from_iter([value]);
    let mut leading = Vec::new();
    for &inst in statements.iter().rev() {
        if inst.results.iter().any(|result| needed.contains(result)) {
            needed.extend(&inst.args);
            leading.push(inst);
        }
    }
    leading.reverse();
    leading
}

impl Recurrence for CompressIndex {
    fn slots(&self) -> Vec<usize> {
        vec![self.slot]
    }

    fn properties(&self) -> Properties {
        // Repeated lanes would not see the cursor as it stood for them.
        let is_read_by_all = self.is_eager || !self.limits.is_empty();
        Properties {
            overlap: if is_read_by_all { Overlap::Never } else { Overlap::WithinStep },
            ..Properties::PLAIN
        }
    }

    fn remark(&self, _: bool) -> Option<Remark> {
        Some(if self.users.is_empty() { Remark::CountsToLimit } else { Remark::Compresses })
    }

    fn as_compress_index(&self) -> Option<&CompressIndex> {
        Some(self)
    }
}

impl Hooks for CompressIndex {
    /// The source's scalar.
    type State = Value;

    fn start(&self, e: &mut Emitter<'_>) -> Value {
        e.initial[self.slot]
    }

    fn step(&self, e: &mut Emitter<'_>, _: Value, _: Option<Value>) -> Value {
        e.shares(e.body.recurrence_of(self.slot))[e.parts.len() - 1].end
    }

    fn finish(&self, _: &mut Emitter<'_>, index: Value, _: Value) -> Vec<Value> {
        vec![index]
    }
}

/// The lanes of one part that move a cursor, and where it is before and after them.
#[derive(Clone, Copy, Debug)]
struct Share {
    mask: Value,
    start: Value,
    end: Value,
}

/// The consecutive elements that one part reaches through a cursor.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The lanes that have an element, in the order of memory.
    pub mask: Value,
    /// The cursor at the first element.
    lowest: Value,
    pub count: Value,
}

/// How loads, stores and comparisons use a cursor, which they name by its recurrence's number.
impl<'a> Emitter<'a> {
    pub fn cursor(&self, number: usize) -> &'a CompressIndex {
        self.body.recurrences[number].as_compress_index().expect("the number is a cursor's")
    }

    /// The number of the cursor that passes `test`.
    pub fn find_cursor(&self, test: impl Fn(&CompressIndex) -> bool) -> Option<usize> {
        self.body.recurrences.iter().position(|it| it.as_compress_index().is_some_and(&test))
    }

    pub fn selected(&mut self, number: usize, part: usize) -> Value {
        let gate = self.gate(&self.cursor(number).conditions, part);
        self.mask_or_all(gate)
    }

    fn onward(&self, number: usize) -> Op {
        if self.cursor(number).descends { Op::Sub } else { Op::Add }
    }

    fn shares(&mut self, number: usize) -> Vec<Share> {
        let mut end = self.state[number][0];
        self.each_part(|e, part| {
            let (mask, start) = (e.selected(number, part), end);
            let count = e.op(Op::CountTrue, &[mask]);
            end = e.op(e.onward(number), &[start, count]);
            Share { mask, start, end }
        })
    }

    pub fn runs(&mut self, number: usize) -> Vec<Run> {
        let (cursor, shares) = (self.cursor(number), self.shares(number));
        self.each_part(|e, part| {
            let Share { mut mask, start, .. } = shares[part];
            // Of the stores that do not move the cursor, only the last is not written over.
            if cursor.is_eager && !e.stores_whole {
                let count = e.parts[part].count.unwrap_or_else(|| e.iterations(1));
                let before = e.rw.b.op_int(Op::Sub, count, 1);
                let ends = [count, before].map(|count| e.first_lanes(count));
                let last = e.op(Op::Xor, &ends);
                mask = e.op(Op::Or, &[mask, last]);
            }
            let count = e.op(Op::CountTrue, &[mask]);
            if !cursor.descends {
                return Run { mask, lowest: start, count };
            }
            let below = e.op(Op::Sub, &[start, count]);
            Run {
                mask: e.op(Op::Reverse, &[mask]),
                lowest: e.rw.b.op_int(Op::Add, below, 1),
                count,
            }
        })
    }

    /// `position` when the cursor is `at`.
    pub fn at_cursor(&mut self, number: usize, position: &Polynomial, at: Value) -> Value {
        let (pace, offset) = self.pace(number, position);
        let terms = [self.evaluate(&offset, self.base), self.rw.b.op_int(Op::Mul, at, pace.into())];
        self.op(Op::Add, &terms)
    }

    /// How far `position` moves with each count of a cursor, and the rest of it.
    pub fn pace(&self, number: usize, position: &Polynomial) -> (i64, Polynomial) {
        let line = position.linear_in(self.body.of.l.carried[self.cursor(number).slot]);
        line.and_then(|(pace, rest)| Some((pace.as_constant()?, rest)))
            .expect("the position follows the cursor")
    }

    /// Which member of the record at a cursor `position` is, and where that record starts.
    pub fn record_at(&self, number: usize, position: Value) -> (u32, Polynomial) {
        let position = self.body.of.polynomials.of(position);
        let member = position.constant_term().rem_euclid(self.pace(number, &position).0);
        (member as u32, position.plus(-member))
    }

    /// `position` at the first element of `run`.
    pub fn run_start(&mut self, number: usize, position: &Polynomial, run: Run) -> Value {
        self.at_cursor(number, position, run.lowest)
    }

    /// Whether the bounds test `holds` passes wherever the cursor stands in this step.
    pub fn cursor_is_within(&mut self, number: usize, holds: Value) -> Value {
        let [subscript, extent] =
            self.body.of.f.operands(holds, &Op::InRange).expect("a cursor's check is of bounds");
        let ((_, subscript), extent) = (self.record_at(number, subscript), self.rw.get(extent));
        let (cursor, mut runs) = (self.cursor(number), self.runs(number));
        // The other parts lie between these, but an eager one may reach past an empty one.
        if !cursor.is_eager || self.parts.iter().all(|part| part.count.is_none()) {
            if cursor.descends {
                runs.reverse();
            }
            runs.drain(1..runs.len().max(2) - 1);
        }
        // The ends may touch the extent, so a step that selects nothing passes at the very end.
        let mut ends = vec![runs[0].lowest];
        for (k, run) in
            runs.iter().enumerate().filter(|&(k, _)| cursor.is_eager || k + 1 == runs.len())
        {
            let count = if self.stores_whole { self.iterations(1) } else { run.count };
            ends.extend((cursor.descends && k > 0).then_some(run.lowest));
            ends.push(self.op(Op::Add, &[run.lowest, count]));
        }
        let within = |at| {
            let pair = [self.at_cursor(number, &subscript, at), extent];
            let pair = pair.map(|x| self.rw.b.convert(x, Scalar::U64));
            self.op(Op::Le, &pair)
        };
        let tests = ends.into_iter().map(within).collect();
        self.rw.b.all(tests)
    }

    /// A comparison of the cursor with a limit. In most steps the cursor does not come to it, and
    /// all lanes have one answer. A step of several whole vectors leaves the others to narrower code.
    pub fn compare_cursor(&mut self, number: usize, inst: &'a Inst) {
        let (side, shares) = (usize::from(self.varies(inst.args[1])), self.shares(number));
        let (moving, limit) =
            (self.body.of.polynomials.of(inst.args[side]), self.rw.get(inst.args[1 - side]));
        let compare = |e: &mut Self, at: Value, limit: Value| {
            e.op(inst.op.clone(), &if side == 0 { [at, limit] } else { [limit, at] })
        };
        let ends = [shares[0].start, shares[shares.len() - 1].end]
            .map(|at| self.at_cursor(number, &moving, at));
        let [low, high] = if self.cursor(number).descends { [ends[1], ends[0]] } else { ends };
        let sides = [[low, limit], [limit, high]].map(|pair| self.op(Op::Le, &pair));
        let is_near = self.op(Op::And, &sides);
        let alike = |e: &mut Self| {
            let answer = compare(e, ends[0], limit);
            vec![e.splat(answer); e.parts.len()]
        };
        let exactly = |e: &mut Self| {
            e.each_part(|e, part| {
                // Both are within a step of the part's start.
                let pair = [limit, e.at_cursor(number, &moving, shares[part].start)];
                let (gap, mut moved) = (e.op(Op::Sub, &pair), count_before(e, shares[part].mask));
                if e.cursor(number).descends {
                    moved = e.op(Op::Neg, &[moved]);
                }
                let gap = e.rw.b.convert(gap, e.rw.b.elem(moved));
                let gap = e.splat(gap);
                compare(e, moved, gap)
            })
        };
        self.vectors[inst.result().index()] = if self.parts.len() > 1 && self.body.decides(inst) {
            self.declines.push(is_near);
            alike(self)
        } else {
            self.branch(is_near, true, exactly, alike)
        };
    }
}
