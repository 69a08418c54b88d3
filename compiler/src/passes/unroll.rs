//! Loop unrolling: full for short loops of constant trip count, and partial as pragmas ask.
//!
//! ```text
//! for k in 0..3 { f(k) }   =>   f(0); f(1); f(2)
//! for i in 0..n { f(i) }
//!     =>   for i in (0..n - 1).step_by(2) { f(i); f(i + 1) }; then the remainder loop
//! ```
//!
//! A loop of up to 16 iterations is unrolled unasked, before vectorization, if that lets a local
//! array become values or an outer loop be vectorized, unless it is itself the better loop to
//! vectorize. Other unrolling comes after vectorization. Pragmas that would add more than 50,000
//! instructions to a kernel are refused.

use std::cell::OnceCell;

use dslc_dsl::{Unroll, Vectorize};

use crate::analysis::polynomial::Polynomials;
use crate::ir::*;
use crate::report::{Obstacle, Remark, Report, Verdict};

/// The most iterations, and the most instructions in all, of a loop that is unrolled unasked.
const SHORT_TRIPS: u64 = 16;
const SHORT_SIZE: u64 = 1200;
/// The largest stride that the vectorizer accesses as an interleave group, by whole vectors.
const WIDEST_GROUP: u64 = 4;
/// Beyond this stride, it gathers and scatters.
const FAR_SLOPE: i64 = 8;
/// The most instructions that pragmas may add to one kernel, and again for the short loops.
const MOST_ADDED: u64 = 50_000;
/// The copies, and the most instructions in all, for `unroll(enable)` on a loop of unknown length.
const DEFAULT_COUNT: u64 = 4;
const DEFAULT_SIZE: u64 = 400;

/// The most instructions in a scalar loop whose counting and branching are worth saving.
const TIGHT_SIZE: usize = 32;

/// Before guards: removes loops altogether.
pub fn fully(f: &Function, report: &mut Report) -> Option<Function> {
    let is_candidate = |it: Loop| {
        trips(f, &Header::of(&it.inst.args))
            .is_some_and(|trips| trips <= SHORT_TRIPS || request(&it).is_some())
    };
    let has_work = f.walk(&f.body).filter_map(Inst::as_loop).any(is_candidate);
    has_work.then(|| Unroller::new(f, report, false).run_if_changed()).flatten()
}

/// After vectorization: meets the pragmas of the loops that are left, and unrolls tight ones.
pub fn as_asked(f: &Function, report: &mut Report) -> Option<Function> {
    let has_work = f
        .walk(&f.body)
        .filter_map(Inst::as_loop)
        .any(|it| request(&it).is_some() || is_tight(f, it));
    has_work.then(|| Unroller::new(f, report, true).run_if_changed()).flatten()
}

/// Whether `it` is a small scalar loop that LLVM would unroll, were its checks not further exits.
fn is_tight(f: &Function, it: Loop<'_>) -> bool {
    it.info.role == LoopRole::Source
        && it.is_unconstrained()
        && it.info.expected_trips.is_none()
        && f.int_constant(it.stop) == Some(0)
        && f.walk(it.body).nth(TIGHT_SIZE).is_none()
        && f.loops(it.body).next().is_none()
        && f.walk(it.body).any(|inst| inst.op.may_exit())
}

fn request(it: &Loop<'_>) -> Option<Unroll> {
    let is_main = matches!(it.info.role, LoopRole::Source | LoopRole::Vector);
    let asked = match (it.info.pragmas.unroll, it.info.directives.unroll) {
        (Some(Unroll::Count(times)), Some(count)) => {
            Some(Unroll::Count(times.saturating_mul(count)))
        }
        (asked, count) => count.map(Unroll::Count).or(asked),
    };
    asked.filter(|unroll| is_main && !matches!(unroll, Unroll::Disable | Unroll::Count(0 | 1)))
}

/// The trip count of a loop that does not exit early, if it is a constant.
fn trips(f: &Function, header: &Header) -> Option<u64> {
    let [start, end] = header.range();
    let length = match f.operands(end, &Op::Add) {
        Some([base, length])
            if base == start && f.range(base).plus(f.range(length)).fits(Scalar::I64) =>
        {
            f.int_constant(length)?
        }
        _ => f.int_constant(end).filter(|&end| end < i64::MAX.into())? - f.int_constant(start)?,
    };
    Some((length.max(0) as u64).div_ceil(f.int_constant(header.step())? as u64))
}

/// Whether the pragmas ask the vectorizer to do something with this loop.
fn is_for_vectorizer(hints: &LoopHints) -> bool {
    matches!(hints.vectorize, Some(Vectorize::Enable | Vectorize::AssumeSafety))
        || [hints.interleave, hints.distribute, hints.predicate].contains(&Some(true))
        || hints.unroll_and_jam.is_some_and(|jam| jam != Unroll::Disable)
}

struct Unroller<'a, 'r> {
    rw: Rewriter<'a>,
    report: &'r mut Report,
    is_vectorized: bool,
    /// The enclosing loops' counters in the source function, and whether each loop is being unrolled.
    counters: Vec<(Value, bool)>,
    polynomials: OnceCell<Polynomials<'a>>,
    /// How many instructions pragmas may still add, and how many unrolling unasked may.
    budget: u64,
    own_budget: u64,
    changed: bool,
    /// The kernel will be refused, so later passes are spared its copies.
    is_over_budget: bool,
}

/// Between iterations: whether the loop has stopped, then its counter and carried values.
type State = Vec<Value>;

impl<'a> Rewrite<'a> for Unroller<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(it) = inst.as_loop() else { return self.copy(inst) };
        let args = self.rw.header(it);
        let trips = trips(&self.rw.b, &args);
        let copies = if self.is_vectorized {
            self.late_copies(&it, trips)
        } else {
            self.early_copies(&it, trips)
        };
        self.counters.push((it.counter, copies.is_some()));
        match (copies, trips) {
            (Some(copies), Some(trips)) if trips <= copies => self.replace(&it, &args, trips),
            (Some(copies), _) => self.unroll_partly(&it, &args, copies),
            (None, _) => self.copy(inst),
        }
        self.counters.pop();
        self.changed |= copies.is_some();
    }
}

impl<'a, 'r> Unroller<'a, 'r> {
    fn new(f: &'a Function, report: &'r mut Report, is_vectorized: bool) -> Self {
        let (rw, polynomials) = (Rewriter::new(f), OnceCell::new());
        Self {
            rw,
            report,
            is_vectorized,
            counters: Vec::new(),
            polynomials,
            budget: MOST_ADDED,
            own_budget: MOST_ADDED,
            changed: false,
            is_over_budget: false,
        }
    }

    fn run_if_changed(mut self) -> Option<Function> {
        let function = self.run();
        (self.changed && !self.is_over_budget).then_some(function)
    }

    fn early_copies(&mut self, it: &Loop<'a>, trips: Option<u64>) -> Option<u64> {
        let (hints, trips) = (&it.info.pragmas, trips?);
        match hints.unroll {
            _ if is_for_vectorizer(hints) || hints.parallel.is_some() => None,
            Some(Unroll::Full) => self.afford(it, trips),
            Some(Unroll::Enable) if trips.saturating_mul(self.size(it.body)) <= self.budget / 8 => {
                self.afford(it, trips)
            }
            None if trips <= 1 => Some(trips),
            None if trips <= SHORT_TRIPS && self.gains(it, trips) => {
                self.own_budget = self.own_budget.checked_sub(self.growth(it, trips))?;
                Some(trips)
            }
            _ => None,
        }
    }

    fn late_copies(&mut self, it: &Loop<'a>, trips: Option<u64>) -> Option<u64> {
        if request(it).is_none() && is_tight(self.rw.source, *it) {
            self.own_budget = self.own_budget.checked_sub(self.growth(it, DEFAULT_COUNT))?;
            return Some(DEFAULT_COUNT);
        }
        let copies = match (request(it)?, trips) {
            (Unroll::Count(count), _) => trips.unwrap_or(u64::MAX).min(count.into()),
            (Unroll::Full, Some(trips)) => trips,
            // The source's trip count is constant, but that of a loop of scalable vectors is not.
            (Unroll::Full, None) if self.rw.source.int_constant(it.step).is_none() => return None,
            (Unroll::Full, None) => return self.refuse(it, Obstacle::UnknownTripCount),
            _ => Some(DEFAULT_COUNT).filter(|count| {
                count * self.size(it.body) <= DEFAULT_SIZE && self.growth(it, *count) <= self.budget
            })?,
        };
        self.afford(it, copies)
    }

    /// Takes `copies` of the body out of the budget.
    fn afford(&mut self, it: &Loop<'a>, copies: u64) -> Option<u64> {
        let Some(left) = self.budget.checked_sub(self.growth(it, copies)) else {
            self.is_over_budget = true;
            return self.refuse(it, Obstacle::UnrolledTooLarge { limit: MOST_ADDED });
        };
        self.budget = left;
        Some(copies)
    }

    fn growth(&self, it: &Loop<'a>, copies: u64) -> u64 {
        copies.saturating_mul(self.rw.source.walk(it.body).count() as u64 + 1)
    }

    fn refuse(&mut self, it: &Loop<'a>, obstacle: Obstacle) -> Option<u64> {
        self.report.refuse(*it, obstacle.at(it.inst.span));
        None
    }

    /// The instructions of `block`, were its short loops unrolled.
    fn size(&self, block: &Block) -> u64 {
        let f = self.rw.source;
        let size = |inst: &Inst| {
            let trips = inst.as_loop().and_then(|_| trips(f, &Header::of(&inst.args)));
            let copies = trips.filter(|&trips| trips <= SHORT_TRIPS).unwrap_or(1);
            inst.blocks
                .iter()
                .map(|block| self.size(block).saturating_mul(copies))
                .fold(1, u64::saturating_add)
        };
        f.insts(block).map(size).fold(0, u64::saturating_add).min(u32::MAX.into())
    }

    /// Whether a short loop is better gone: for a local array to become values, or for a loop around
    /// it to be vectorized.
    fn gains(&self, it: &Loop<'a>, trips: u64) -> bool {
        let f = self.rw.source;
        if trips * self.size(it.body) > SHORT_SIZE {
            return false;
        }
        let polynomials = self.polynomials.get_or_init(|| Polynomials::new(f));
        let accesses = f.walk(it.body).filter_map(|inst| {
            let array = f.array(inst.op.reads().or(inst.op.writes())?);
            Some((array, polynomials.of(inst.args[0]), inst.op.writes().is_some()))
                .filter(|(_, position, _)| position.mentions(it.counter))
        });
        let (mut reaches_local, mut walks_rows) = (false, false);
        for (array, position, is_store) in accesses {
            let slope =
                |counter| position.linear_in(counter).and_then(|(slope, _)| slope.as_constant());
            let outer = || {
                self.counters
                    .iter()
                    .filter(|(_, unrolled)| !unrolled)
                    .map(|&(counter, _)| slope(counter))
            };
            match array.storage {
                Storage::Local { .. } => reaches_local = true,
                Storage::Param { .. } | Storage::Dynamic
                    if trips > WIDEST_GROUP && matches!(slope(it.counter), Some(1 | -1)) =>
                {
                    walks_rows |= outer().any(|slope| slope != Some(0))
                        && !outer().any(|slope| matches!(slope, Some(1 | -1)));
                }
                // A row of four fills a vector, and the rows are too far apart for an interleave
                // group.
                Storage::Param { .. } | Storage::Dynamic
                    if is_store && trips == WIDEST_GROUP && slope(it.counter) == Some(1) =>
                {
                    let is_far = |slope: Option<i64>| slope.is_some_and(|it| it.abs() > FAR_SLOPE);
                    walks_rows |=
                        array.elem.bits() >= 32 && outer().next_back().is_some_and(is_far);
                }
                _ => {}
            }
        }
        let is_short = |inner: Loop| {
            let length = f.range(inner.end).high - f.range(inner.start).low;
            length <= SHORT_TRIPS.into() && !is_for_vectorizer(&inner.info.pragmas)
        };
        let is_innermost = f.walk(it.body).filter_map(Inst::as_loop).all(is_short);
        !walks_rows && (reaches_local || (is_innermost && !self.counters.is_empty()))
    }

    /// Puts `copies` of the body in the place of the loop.
    fn replace(&mut self, it: &Loop<'a>, args: &Header, copies: u64) {
        let state = self.iterate(it, args.step(), &args.entry_state(), copies);
        self.rw.set_all(&it.inst.results, &state[1..]);
        let span = it.inst.span;
        if self.is_vectorized {
            self.report.remark(it.id(), span, Remark::FullyUnrolled);
        } else {
            let reason = Obstacle::FullyUnrolled.at(span);
            self.report.verdict(it.id(), Verdict::Scalar { reason, interleave: 1 });
        }
    }

    /// Emits a loop with `copies` of the body, and the plain loop for the iterations that are left.
    fn unroll_partly(&mut self, it: &Loop<'a>, args: &Header, copies: u64) {
        let ([start, end], step, mut info) = (args.range(), args.step(), *it.info);
        (info.pragmas.unroll, info.directives.unroll) = (None, None);
        let b = &mut self.rw.b;
        let reach = b.op_int(Op::Mul, step, i128::from(copies) - 1);
        let cannot_wrap = b.range(end).minus(b.range(reach)).fits(Scalar::I64);
        let wide_end = b.op(if cannot_wrap { Op::Sub } else { Op::SaturatingSub }, &[end, reach]);
        let (wide_step, running) = (b.op(Op::Add, &[reach, step]), b.bool(false));
        // It also carries whether some copy has exited early, and that copy's counter.
        let initial = [&[running, start], args.initial()].concat();
        let wide_args = Header::new([start, wide_end], wide_step, &initial);
        let params = b.open_loop(&wide_args);
        let [counter, _, _, carried @ ..] = &params[..] else { unreachable!("it carries those") };
        let state = self.iterate(it, step, &[&[*counter], carried].concat(), copies);
        self.rw.stand_at(it.inst);
        let b = &mut self.rw.b;
        let body = b.close([&state[..1], &state].concat());
        let results = b.control(Op::Loop(Box::new(info)), &wide_args, vec![body]);

        let may_stop = b.int_constant(state[0]) != Some(0);
        let [last, stopped, stopped_at, carried @ ..] = &results[..] else {
            unreachable!("it carries those")
        };
        let (stopped, resume) = if may_stop { (*stopped, *stopped_at) } else { (running, *last) };
        let rest_end = b.op(Op::Select, &[stopped, resume, end]);
        let rest_args = Header::new([resume, rest_end], step, carried);
        let body = self.loop_body(it.body, &rest_args);
        let role =
            if it.info.role == LoopRole::Source { LoopRole::Remainder } else { it.info.role };
        self.rw.stand_at(it.inst);
        let results = self.rw.b.control(
            Op::Loop(Box::new(LoopInfo { role, ..LoopInfo::default() })),
            &rest_args,
            vec![body],
        );
        self.rw.set_all(&it.inst.results, &results);
        self.report.remark(it.id(), it.inst.span, Remark::Unrolled { times: copies });
    }

    /// Runs the body `copies` times from `params`, each time unless it has stopped.
    fn iterate(&mut self, it: &Loop<'a>, step: Value, params: &[Value], copies: u64) -> State {
        let mut state = [&[self.rw.b.bool(false)], params].concat();
        let mut counter = params[0];
        for done in 1..=copies {
            let advance = self.rw.b.op_int(Op::Mul, step, done.into());
            let next_counter = self.rw.b.op(Op::Add, &[params[0], advance]);
            let is_conditional = self.rw.b.int_constant(state[0]) != Some(0);
            if is_conditional {
                self.rw.b.open(&[]);
            }
            let mut next = self.inline(it.body, &[&[counter], &state[2..]].concat());
            self.rw.stand_at(it.inst);
            let b = &mut self.rw.b;
            next.insert(1, b.op(Op::Select, &[next[0], counter, next_counter]));
            if is_conditional {
                let running = b.close(next);
                b.open(&[]);
                let blocks = vec![b.close(state.clone()), running];
                next = b.control(Op::If { rare: false }, &state[..1], blocks);
            }
            (state, counter) = (next, next_counter);
        }
        state
    }
}
