//! Time skewing: tiles a loop that sweeps over the same rows again and again, as a stencil's steps do.
//!
//! ```text
//! for t { for y in 1..h { a }  for y in 1..h { b } }
//!   =>   for tile of t { for block of y { for t in tile { for y in block - 2t { a }  for y in block - 2t - 1 { b } } } }
//! ```
//!
//! A block of rows takes several steps while it is in the cache. Each sweep stays a few rows behind
//! the one before it, so that no dependence leads to an earlier block. Rows that fit the cache make
//! one block, and so run in the source's order, as do sweeps whose ranges leave a gap.
//!
//! The steps must hold only sweeps with fixed bounds, and nothing may be carried in a variable.

use rustc_hash::FxHashMap;

use super::band::{Open, pieces, set_finished, tiles};
use super::is_small_nest;
use crate::analysis::dependence::{Access, Accesses, Pair, Side};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{
    ArrayId, Builder, Function, Inst, Interval, Loop, LoopInfo, Op, Rewrite, Rewriter, Scalar,
    Value,
};
use crate::loops::{has_stop, loop_over};
use crate::report::{Remark, Report};
use crate::target::Cpu;
use crate::vectorize::prepare::unchecked_loops;

const STEPS_PER_TILE: u32 = 16;
const MOST_SWEEPS: usize = 6;
/// The widest stencil reaches this many rows each way.
const LARGEST_SKEW: u32 = 4;
/// A block is a whole number of jammed rows.
const ROW_MULTIPLE: i128 = 4;
/// Blocks for the first-level cache must have this many rows, to repay entering their loops.
const LEAST_SHORT_ROWS: i128 = 256;

struct Steps<'a> {
    sweeps: Vec<Loop<'a>>,
    skew: u32,
    /// How far each array's positions move from row to row.
    strides: Vec<(ArrayId, Polynomial)>,
}

pub fn tile_time(f: &Function, cpu: &Cpu, report: &mut Report) -> Option<Function> {
    let polynomials = Polynomials::new(f);
    let nests = unchecked_loops(f).into_iter().filter(|&l| is_small_nest(f, l));
    let found: FxHashMap<_, _> =
        nests.filter_map(|l| Some((l.counter, steps(f, &polynomials, l)?))).collect();
    (!found.is_empty()).then(|| Tiler { rw: Rewriter::new(f), found, cpu, report }.run())
}

fn steps<'a>(
    f: &'a Function,
    polynomials: &'a Polynomials<'a>,
    time: Loop<'a>,
) -> Option<Steps<'a>> {
    let is_fixed = |value: Value| !f.is_inside(value, time.body);
    let is_plain = |l: &Loop<'_>| {
        l.carried.is_empty()
            && !has_stop(f, *l)
            && l.is_unconstrained()
            && is_fixed(l.start)
            && is_fixed(l.end)
    };
    let statements = f.insts(time.body).filter(|inst| !inst.op.is_pure());
    let sweeps: Vec<_> =
        statements.map(|inst| inst.as_loop().filter(is_plain)).collect::<Option<_>>()?;
    let spans_fit =
        |a: &Loop<'_>, b: &Loop<'_>| f.range(a.end).minus(f.range(b.start)).fits(Scalar::I64);
    let is_fit = is_plain(&time)
        && spans_fit(&time, &time)
        && (1..=MOST_SWEEPS).contains(&sweeps.len())
        && sweeps.iter().all(|a| sweeps.iter().all(|b| spans_fit(a, b)));
    is_fit.then_some(())?;

    let accesses = Accesses::of(f, polynomials, time).without_tests();
    let mut strides = Vec::new();
    for access in &accesses.all {
        let (stride, _) = access.position.linear_in(access.inner[0].counter)?;
        let is_reused = !access.position.mentions(time.counter) && stride.as_constant() != Some(0);
        (accesses.is_invariant(&stride)
            && stride.atoms().all(is_fixed)
            && (is_reused || !access.writes))
            .then_some(())?;
        // A sweep down a column would only bring a part of each line into the cache.
        let is_across = |inner: &Loop<'_>| access.slope(*inner).is_some();
        (stride.as_constant().is_none_or(|it| it == 0) || access.inner.iter().all(is_across))
            .then_some(())?;
        if is_reused && strides.iter().all(|&(array, _)| array != access.array) {
            strides.push((access.array, stride));
        }
    }
    let conflicts = accesses.conflicts().ok()?;
    let is_legal = |&skew: &u32| {
        let mut pairs = conflicts.iter().flat_map(|&(a, b)| [[a, b], [b, a]]);
        pairs.all(|ends| keeps_order(&accesses, time, &sweeps, ends, skew))
    };
    // Rows that need no skew are independent, and the search for a schedule does better with those.
    let skew = (0..=LARGEST_SKEW).find(is_legal).filter(|&skew| skew > 0)?;
    Some(Steps { sweeps, skew, strides })
}

/// Whether `sink`, where it comes to an element in a later sweep than `source`, is never in an earlier block.
fn keeps_order<'a>(
    accesses: &Accesses<'a>,
    time: Loop<'a>,
    sweeps: &[Loop<'a>],
    ends: [&Access<'a>; 2],
    skew: u32,
) -> bool {
    let rows = ends.map(|access| access.inner[0].counter);
    let [from, to] = rows.map(|row| sweeps.iter().take_while(|l| l.counter != row).count() as i128);
    let mut pair = Pair::new(accesses, ends);
    let steps = pair.distance(time);
    let ahead = &pair.form(Side::Second, &Polynomial::atom(rows[1]))
        - &pair.form(Side::First, &Polynomial::atom(rows[0]));
    let skewed = &ahead + &(&steps * (i128::from(skew) * sweeps.len() as i128));
    let is_later = Interval::at_least((to <= from).into());
    !pair.admits(&[
        (steps, is_later),
        (skewed, Interval::at_most(i128::from(skew) * (from - to) - 1)),
    ])
}

struct Tiler<'a, 'r> {
    rw: Rewriter<'a>,
    /// By the counter of their loop.
    found: FxHashMap<Value, Steps<'a>>,
    cpu: &'r Cpu,
    report: &'r mut Report,
}

impl<'a> Rewrite<'a> for Tiler<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        match inst.as_loop().and_then(|l| Some((l, self.found.remove(&l.counter)?))) {
            Some((time, steps)) => self.tile(time, &steps),
            None => self.copy(inst),
        }
    }
}

impl<'a> Tiler<'a, '_> {
    fn tile(&mut self, time: Loop<'a>, Steps { sweeps, skew, strides }: &Steps<'a>) {
        let (cached, rw) = (self.cached_rows(strides), &mut self.rw);
        let (f, lag_per_step) = (rw.source, i128::from(*skew) * sweeps.len() as i128);
        let ranges: Vec<_> = sweeps.iter().map(|&l| rw.header(l).range()).collect();
        let b = &mut rw.b;
        let [lowest, highest] = [(0, Op::Min), (1, Op::Max)].map(|(side, op)| {
            let bounds = ranges.iter().map(|range| range[side]);
            bounds.reduce(|all, own| b.op(op.clone(), &[all, own])).expect("there is a sweep")
        });
        let rows = b.op(Op::Sub, &[highest, lowest]);
        let rows = b.op_int(Op::Max, rows, 0);
        let skewed_rows =
            b.op_int(Op::SaturatingAdd, rows, lag_per_step * i128::from(STEPS_PER_TILE));
        let twice = b.op_int(Op::Mul, cached, 2);
        let fits = b.op(Op::Le, &[rows, twice]);
        let swept = ranges.iter().fold(b.index(0), |sum, &[start, end]| {
            let trips = b.op(Op::Sub, &[end, start]);
            let trips = b.op_int(Op::Max, trips, 0);
            b.op(Op::SaturatingAdd, &[sum, trips])
        });
        // Any number of empty blocks could lie between ranges that are apart.
        let has_gap = b.op(Op::Lt, &[swept, rows]);
        let is_one_block = b.op(Op::Or, &[fits, has_gap]);
        let height = b.op(Op::Select, &[is_one_block, skewed_rows, cached]);
        let (zero, size) = (b.index(0), b.index(STEPS_PER_TILE.into()));
        let count = tiles(rw, [zero, skewed_rows], height, true);

        let (tile, steps) = pieces(rw, time, size, 0, 1);
        let block = Open::new(rw, time, [zero, count], LoopInfo::scalar(Some(1)));
        let step = Open::new(rw, time, steps, time.info.staying_scalar(true));
        let (top, taken) = (
            rw.b.op(Op::Mul, &[block.counter, height]),
            rw.b.op(Op::Sub, &[step.counter, steps[0]]),
        );
        let lag = rw.b.op_int(Op::Mul, taken, lag_per_step);
        let mut top = rw.b.op(Op::Sub, &[top, lag]);
        let row_at = |b: &mut Builder, offset: Value| {
            let offset = b.op_int(Op::Max, offset, 0);
            let offset = b.op(Op::Min, &[offset, rows]);
            b.op(Op::Add, &[lowest, offset])
        };
        for inst in f.insts(time.body) {
            let Some(sweep) = inst.as_loop() else {
                rw.copy(inst);
                continue;
            };
            let (header, bottom) = (rw.header(sweep), rw.b.op(Op::SaturatingAdd, &[top, height]));
            let bottom = rw.b.op(Op::Select, &[is_one_block, rows, bottom]);
            let [first, last] = [top, bottom].map(|offset| row_at(&mut rw.b, offset));
            let range = [
                rw.b.op(Op::Max, &[header.start(), first]),
                rw.b.op(Op::Min, &[header.end(), last]),
            ];
            loop_over(rw, sweep, *sweep.info, &header.over(range));
            set_finished(rw, sweep);
            top = rw.b.op_int(Op::Sub, top, (*skew).into());
        }
        [step, block, tile].into_iter().for_each(|l| l.close(rw));
        set_finished(rw, time);
        self.report.remark(
            time.id(),
            time.inst.span,
            Remark::TiledInTime { steps: STEPS_PER_TILE },
        );
    }

    /// How many rows fill half of the cache that suits them. The result is right whatever this is.
    fn cached_rows(&mut self, strides: &[(ArrayId, Polynomial)]) -> Value {
        let mut row_bytes = self.rw.b.index(0);
        for (array, stride) in strides {
            let bytes = self
                .rw
                .evaluate(&stride.times((self.rw.source.array(*array).elem.bits() / 8).into()));
            let bytes = self.rw.b.op(Op::Abs, &[bytes]);
            row_bytes = self.rw.b.op(Op::Add, &[row_bytes, bytes]);
        }
        let b = &mut self.rw.b;
        let row_bytes = b.op_int(Op::Max, row_bytes, 1);
        let [near, far] = [self.cpu.l1_bytes, self.cpu.l2_bytes].map(|bytes| {
            let half = b.index((bytes / 2).into());
            b.op(Op::Div, &[half, row_bytes])
        });
        let are_long = b.op_int(Op::Lt, near, LEAST_SHORT_ROWS);
        let rows = b.op(Op::Select, &[are_long, far, near]);
        let rows = b.op_int(Op::And, rows, -ROW_MULTIPLE);
        b.op_int(Op::Max, rows, ROW_MULTIPLE)
    }
}
