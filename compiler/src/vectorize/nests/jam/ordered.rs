//! Unroll-and-jam of a loop that carries dependences, with skewing where they need it.
//!
//! ```text
//! for k { for j in k + 1..n { a[j] -= b[k, j] } }
//!   =>   for k in steps of 2 { a[k + 1] -= b[k, k + 1]; for j in k + 2..n { a[j] -= b[k, j]; a[j] -= b[k + 1, j] } }
//! ```
//!
//! At each level, every row first runs what stands before the inner loop and the iterations that
//! later rows lack, then the rows share the loop, and then each runs the rest. Rows always take
//! turns in source order. With a skew, each stays that many iterations behind the one before it.
//!
//! At each level one inner loop must be the deepest, with bounds that are affine in the counters and no exit.

use super::sequential;
use crate::analysis::dependence::{Access, Accesses, Affine, Pair, Side};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{
    Block, Function, Header, Inst, Interval, Loop, LoopInfo, Op, Rewrite, Rewriter, Scalar, Value,
};
use crate::loops::{has_stop, if_else, loop_over};
use crate::vectorize::estimate::trips;
use crate::vectorize::legality::{Uniformity, parts};
use crate::vectorize::nests::band::tiles;
use crate::vectorize::nests::refine::{mark_independent_loops, remove_overwritten_stores};
use crate::vectorize::nests::versions::amend;
use crate::vectorize::nests::{height, tidied};

const LARGEST_SKEW: i64 = 2;

/// The isolated nest `f` with this many rows of its outermost loop jammed, and the skew it took.
pub fn jam_in_order(f: &Function, rows: u32) -> Option<(Function, u32)> {
    let root = f.insts(&f.body).find_map(Inst::as_loop)?;
    (root.carried.is_empty() && !has_stop(f, root)).then_some(())?;
    let polynomials = Polynomials::new(f);
    let mut jam = Jam { f, polynomials: &polynomials, root, spine: Vec::new(), rows, skew: 0 };
    jam.spine = jam.find_spine()?;
    // Rows that are at different iterations of a loop could share nothing inside it.
    let may_skew = jam.spine.iter().filter(|inst| inst.as_loop().is_some()).count() == 1;
    let accesses = Accesses::of(f, &polynomials, root).without_tests();
    let conflicts = accesses.conflicts().ok()?;
    // Along a recurrence, a row that is a step behind does not wait for the row before it.
    let innermost = jam.spine.last()?.as_loop()?;
    let is_recurrence = sequential(f, innermost)
        .iter()
        .flat_map(|inst| parts(f, inst))
        .any(|inst| inst.op.writes().is_some());
    let mut skews = if may_skew { i64::from(is_recurrence)..=LARGEST_SKEW } else { 0..=0 };
    jam.skew = skews.find(|&skew| {
        let lead = Interval::point((skew * i64::from(rows)).into());
        let mut shared = jam.spine.iter().filter_map(|inst| inst.as_loop());
        shared.all(|l| f.range(l.start).plus(lead).fits(Scalar::I64))
            && conflicts.iter().all(|&(a, b)| {
                [[a, b], [b, a]].into_iter().all(|ends| jam.keeps_order(&accesses, ends, skew))
            })
    })?;
    let function = tidied(Jammer { rw: Rewriter::new(f), jam: &jam, rows: Vec::new() }.run());

    let function = remove_overwritten_stores(&function).map_or(function, tidied);
    let function =
        mark_independent_loops(&function, |l| l.id() == innermost.id()).unwrap_or(function);
    let function = amend(&function, |l| {
        let is_free = l.id() == innermost.id() && l.info.is_independent;
        l.info.staying_scalar(l.info.directives.stays_scalar && !is_free)
    });
    Some((function, jam.skew as u32))
}

struct Jam<'j, 'a> {
    f: &'a Function,
    polynomials: &'j Polynomials<'a>,
    root: Loop<'a>,
    /// The loops that the rows share, and the branches around those, outermost first.
    spine: Vec<&'a Inst>,
    rows: u32,
    skew: i64,
}

/// Where an access stands in the block that has some statement of the spine.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Before,
    Inside,
    After,
}

impl<'a> Jam<'_, 'a> {
    fn find_spine(&self) -> Option<Vec<&'a Inst>> {
        let (f, uniformity) = (self.f, Uniformity::of(self.f, self.root));
        let (mut spine, mut counters, mut block) =
            (Vec::new(), vec![self.root.counter], self.root.body);
        loop {
            let most = f.insts(block).map(|inst| height(f, inst)).max().unwrap_or(0).max(1);
            let mut inner = f.insts(block).filter(|inst| height(f, inst) == most);
            let inst = match [inner.next(), inner.next()] {
                [Some(only), None] => only,
                [None, _] => {
                    return spine
                        .last()
                        .and_then(|last: &&Inst| last.as_loop())
                        .is_some()
                        .then_some(spine);
                }
                _ => return None,
            };
            let is_affine = |bound: Value| {
                let bound = self.polynomials.of(bound);
                let is_known =
                    |atom| counters.contains(&atom) || !f.is_inside(atom, self.root.body);
                bound.atoms().all(is_known)
                    && bound.range(f).fits(Scalar::I64)
                    && matches!(self.slope(&bound), Some(-1..=1))
            };
            let is_shared = match inst.as_loop() {
                Some(l) => {
                    !has_stop(f, l)
                        && l.is_unconstrained()
                        && is_affine(l.start)
                        && is_affine(l.end)
                }
                None => !uniformity.any_varies(&inst.args),
            };
            is_shared.then_some(())?;
            counters.extend(inst.as_loop().map(|l| l.counter));
            spine.push(inst);
            block = &inst.blocks[0];
        }
    }

    fn slope(&self, bound: &Polynomial) -> Option<i64> {
        bound.linear_in(self.root.counter)?.0.as_constant()
    }

    fn place(&self, block: &'a Block, shared: &Inst, access: &Access<'a>) -> Place {
        let holds =
            |inst: &'a Inst| parts(self.f, inst).any(|part| std::ptr::eq(part, access.inst));
        let mut rest = self.f.insts(block).skip_while(|&inst| !std::ptr::eq(inst, shared));
        match rest.position(holds) {
            None => Place::Before,
            Some(0) => Place::Inside,
            Some(_) => Place::After,
        }
    }

    /// Whether `source` stays before `sink` wherever a later row of its tile comes to its element.
    fn keeps_order(
        &self,
        accesses: &Accesses<'a>,
        [source, sink]: [&Access<'a>; 2],
        skew: i64,
    ) -> bool {
        let mut pair = Pair::new(accesses, [source, sink]);
        let rows_apart = pair.distance(self.root);
        let lag = &rows_apart * skew.into();
        let mut given = vec![(rows_apart, Interval::new(1, (self.rows - 1).into()))];
        let mut block = self.root.body;
        for &shared in &self.spine {
            let can_be = |pair: &Pair<'_, '_>, form: Affine, within: Interval| {
                pair.admits(&[given.as_slice(), &[(form, within)]].concat())
            };
            match ([source, sink].map(|access| self.place(block, shared, access)), shared.as_loop())
            {
                ([Place::Before, _] | [_, Place::After], _) => return true,
                ([Place::Inside, Place::Inside], None) => {}
                ([Place::Inside, Place::Inside], Some(l)) => {
                    let later = &pair.distance(l) + &lag;
                    if can_be(&pair, later.clone(), Interval::at_most(-1)) {
                        return false;
                    }
                    given.push((later, Interval::point(0)));
                }
                // What the source's row does before the sink's loop starts is not shared.
                ([Place::Inside, Place::Before], Some(l)) => {
                    let counter = pair.form(Side::First, &Polynomial::atom(l.counter));
                    let start = &pair.form(Side::Second, &self.polynomials.of(l.start)) + &lag;
                    return !can_be(&pair, &counter - &start, Interval::at_least(0));
                }
                // If all rows start together, a row finishes before the next goes on past its end.
                ([Place::After, Place::Inside], Some(l))
                    if skew == 0 && self.slope(&self.polynomials.of(l.start)) == Some(0) =>
                {
                    let counter = pair.form(Side::Second, &Polynomial::atom(l.counter));
                    let end = pair.form(Side::First, &self.polynomials.of(l.end));
                    return !can_be(&pair, &counter - &end, Interval::at_most(-1));
                }
                _ => return !pair.admits(&given),
            }

            block = &shared.blocks[0];
        }
        true
    }
}

struct Jammer<'j, 'a> {
    rw: Rewriter<'a>,
    jam: &'j Jam<'j, 'a>,
    /// What the source's values are in each row. They borrow the builder in turn.
    rows: Vec<Rewriter<'a>>,
}

impl<'a> Rewrite<'a> for Jammer<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Jam { f, root, rows, .. } = *self.jam;
        if !std::ptr::eq(inst, root.inst) {
            return self.copy(inst);
        }
        let rw = &mut self.rw;
        let (whole, size) = (rw.header(root), rw.b.index(rows.into()));
        let header = whole.over([rw.b.index(0), tiles(rw, whole.range(), size, false)]);
        let first_row = |rw: &mut Rewriter<'_>, tile: Value| {
            let before = rw.b.op(Op::Mul, &[tile, size]);
            rw.b.op(Op::Add, &[whole.start(), before])
        };
        let tile = rw.b.open_loop(&header)[0];
        let first = first_row(rw, tile);
        let each = (0..rows).map(|row| {
            let mut own = rw.forked();
            own.set(root.counter, rw.b.op_int(Op::Add, first, row.into()));
            own
        });
        self.rows = each.collect();
        self.shared_block(root.body, 0);
        let rw = &mut self.rw;
        let info = LoopInfo {
            expected_trips: Some((trips(f, root) as u32).div_ceil(rows)),
            ..root.info.staying_scalar(true)
        };
        let goes_on = rw.b.bool(false);
        rw.stand_at(inst);
        rw.b.close_loop(info, &header, vec![goes_on]);
        let rest = whole.over([first_row(rw, header.end()), whole.end()]);
        let results = edge(rw, root, &rest, 1);
        rw.set_all(&inst.results, &results);
    }
}

/// A copy of `l` for a few iterations.
fn edge<'a>(rw: &mut Rewriter<'a>, l: Loop<'a>, header: &Header, trips: u32) -> Vec<Value> {
    let mark = rw.b.mark();
    let results = loop_over(rw, l, LoopInfo::scalar(Some(trips)), header);
    rw.b.amend_loops(mark, |info| info.id.is_edge = true);
    results
}

impl<'a> Jammer<'_, 'a> {
    fn in_row<R>(&mut self, row: usize, job: impl FnOnce(&mut Rewriter<'a>) -> R) -> R {
        self.rows[row].building_in(&mut self.rw.b, job)
    }

    fn each_row<R>(&mut self, mut job: impl FnMut(&mut Rewriter<'a>, usize) -> R) -> Vec<R> {
        (0..self.rows.len()).map(|row| self.in_row(row, |rw| job(rw, row))).collect()
    }

    /// Emits `block`, which has the statement `depth` of the spine, and gives each row's yields.
    fn shared_block(&mut self, block: &'a Block, depth: usize) -> Vec<Vec<Value>> {
        let insts: Vec<&Inst> = self.jam.f.insts(block).collect();
        let Some(&shared) = self.jam.spine.get(depth) else {
            return self.each_row(|rw, _| rw.inline(block, &[]));
        };
        let (before, rest) =
            insts.split_at(insts.iter().take_while(|&&inst| !std::ptr::eq(inst, shared)).count());
        let finish = |rw: &mut Rewriter<'a>, results: &[Value]| {
            rw.set_all(&shared.results, results);
            rest[1..].iter().for_each(|inst| rw.copy(inst));
            rw.get_all(&block.yields)
        };
        if let Some(l) = shared.as_loop() {
            return self.shared_loop(l, depth, before, finish);
        }
        self.each_row(|rw, _| before.iter().for_each(|inst| rw.copy(inst)));
        let condition = self.in_row(0, |rw| rw.get(shared.args[0]));
        let taken = |pass: &mut Self| pass.shared_block(&shared.blocks[0], depth + 1).concat();
        let skipped =
            |pass: &mut Self| pass.each_row(|rw, _| rw.inline(&shared.blocks[1], &[])).concat();
        let results = if_else(self, condition, false, taken, skipped);
        self.each_row(|rw, row| finish(rw, &results[row * shared.results.len()..]))
    }

    fn shared_loop(
        &mut self,
        l: Loop<'a>,
        depth: usize,
        before: &[&'a Inst],
        finish: impl Fn(&mut Rewriter<'a>, &[Value]) -> Vec<Value>,
    ) -> Vec<Vec<Value>> {
        let (jam, last, few) = (self.jam, self.rows.len() - 1, self.jam.rows / 2);
        let behind = |row: usize| i128::from(jam.skew) * row as i128;
        // How far a bound moves from row to row, as the shared loop counts.
        let [start, end] = [l.start, l.end].map(|bound| jam.polynomials.of(bound));
        let [start_drift, end_drift] =
            [&start, &end].map(|bound| jam.slope(bound).unwrap_or(0) + jam.skew);
        let (latest, earliest) =
            (if start_drift > 0 { last } else { 0 }, if end_drift < 0 { last } else { 0 });
        let [from, to] = [(latest, &start), (earliest, &end)].map(|(row, bound)| {
            self.in_row(row, |rw| rw.evaluate(&bound.plus(behind(row) as i64)))
        });
        let to = self.rw.b.op(Op::Max, &[from, to]);
        let initial = self.each_row(|rw, row| {
            before.iter().for_each(|inst| rw.copy(inst));
            let (own, joins) = (rw.header(l), rw.b.op_int(Op::Sub, from, behind(row)));
            if row == latest || start_drift == 0 {
                return own.initial().to_vec();
            }
            let alone = own.over([own.start(), rw.b.op(Op::Min, &[joins, own.end()])]);
            edge(rw, l, &alone, few).split_off(1)
        });
        let header = Header::new([from, to], self.rw.b.index(1), &initial.concat());
        let (params, slots) = (self.rw.b.open_loop(&header), l.carried.len());
        self.each_row(|rw, row| {
            let counter = rw.b.op_int(Op::Sub, params[0], behind(row));
            rw.set(l.counter, counter);
            rw.set_all(l.carried, &params[1 + row * slots..]);
        });
        let mut yields = vec![self.rw.b.bool(false)];
        yields.extend(self.shared_block(l.body, depth + 1).iter().flat_map(|own| &own[1..]));
        // Unless it proves independent, vectors would load parts of what a row has just stored.
        let info = LoopInfo { is_independent: false, ..l.info.staying_scalar(true) };
        self.rw.stand_at(l.inst);
        let results = self.rw.b.close_loop(info, &header, yields);
        self.each_row(|rw, row| {
            let own = rw.header(l);
            let mut state =
                [&[rw.b.op_int(Op::Sub, to, behind(row))], &results[1 + row * slots..][..slots]]
                    .concat();
            if row != earliest && end_drift != 0 {
                state = edge(rw, l, &own.resumed(&state, own.end()), few);
            }
            state[0] = rw.b.op(Op::Max, &own.range());
            finish(rw, &state)
        })
    }
}
