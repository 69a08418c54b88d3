//! Tiling with index-set splitting, which blocks factorizations and substitutions.
//!
//! ```text
//! for k { for i in k + 1..n { scale; for j in k + 1..n { update } } }
//!   =>   for tile of k { the nest, where i or j is in the tile;  for i past the tile { for j past it { for k in tile { update } } } }
//! ```
//!
//! The inner iterations that all of a tile's iterations have are its *core*, and the others its
//! *fringe*. If the dependences between the two all lead one way, the core runs by itself, first or
//! last. Its bounds no longer move with the tiled loop, so it is scheduled like any product.
//!
//! The loops down to the core must have affine bounds, and carry nothing in a variable.

use rustc_hash::FxHashMap;

use super::band::{Open, pieces, set_finished};
use super::{height, is_small_nest};
use crate::analysis::dependence::{Access, Accesses, Affine, Pair, Side};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Function, Inst, Interval, Loop, Op, Rewrite, Rewriter, Scalar, Type, Value, When};
use crate::loops::{Assumption, Fallback, has_stop, loop_over, version_loop};
use crate::report::{Remark, Report};
use crate::target::Cpu;
use crate::vectorize::prepare::unchecked_loops;

/// The lines of the first-level cache for each row of a tile. The fringe grows with the tile.
const LINES_PER_ROW: u32 = 20;
/// A large tile is a whole number of register tiles and of vectors.
const LARGEST_TILE: u32 = 24;
/// With fewer tiles, too much of the nest is fringe.
const LEAST_TILES: u32 = 4;
/// A core with fewer loops would use no element more than once.
const LEAST_DEPTH: usize = 3;

/// A bound of a loop around the core that moves with the tiled loop.
struct Limit {
    counter: Value,
    is_start: bool,
    bound: Polynomial,
    /// It is tightest in the tile's last iteration, rather than in its first.
    is_tightest_last: bool,
}

struct Core<'a> {
    root: Loop<'a>,
    /// The loops from the root down to the core, whose body is that of the last.
    spine: Vec<Loop<'a>>,
    limits: Vec<Limit>,
    /// What the core needs of the statements between those loops, in source order.
    slice: Vec<&'a Inst>,
    /// The accesses whose elements it loads again.
    reloads: Vec<&'a Inst>,
    runs_last: bool,
    /// The core only accumulates along the tiled loop, which therefore goes inside.
    accumulates: bool,
}

pub fn split_cores(f: &Function, cpu: &Cpu, report: &mut Report) -> Option<Function> {
    let size = (cpu.l1_bytes / cpu.line_bytes / LINES_PER_ROW).clamp(2, LARGEST_TILE);
    let is_long =
        |l: Loop<'_>| f.range(l.end).minus(f.range(l.start)).high > (LEAST_TILES * size).into();
    let polynomials = Polynomials::new(f);
    let nests = unchecked_loops(f)
        .into_iter()
        .filter(|&l| is_long(l) && is_small_nest(f, l) && height(f, l.inst) >= LEAST_DEPTH);
    let found: FxHashMap<_, _> =
        nests.filter_map(|l| Some((l.counter, Core::of(f, &polynomials, l)?))).collect();
    (!found.is_empty()).then(|| Splitter { rw: Rewriter::new(f), found, size, report }.run())
}

impl<'a> Core<'a> {
    fn of(f: &'a Function, polynomials: &'a Polynomials<'a>, root: Loop<'a>) -> Option<Self> {
        let mut core = Self::shape(f, polynomials, root)?;
        core.find_slice(f)?;
        let accesses = Accesses::of(f, polynomials, root).without_tests();
        let (dependences, _) = accesses.dependences().ok()?;
        dependences.iter().any(|it| it.carrier() == Some(root.counter)).then_some(())?;
        let conflicts = accesses.conflicts().ok()?;
        let pairs: Vec<_> = conflicts.iter().flat_map(|&(a, b)| [[a, b], [b, a]]).collect();

        let never = |pairs: &[[&Access<'a>; 2]], parts| {
            pairs.iter().all(|&ends| !core.may_depend(&accesses, ends, parts, None))
        };
        let is_reloaded =
            |access: &Access<'_>| core.reloads.iter().any(|&it| std::ptr::eq(it, access.inst));
        let overwrites: Vec<_> = pairs
            .iter()
            .copied()
            .filter(|[source, sink]| is_reloaded(source) && sink.writes)
            .collect();
        let runs_last =
            never(&pairs, [Part::Core, Part::Fringe]) && never(&overwrites, [Part::Either; 2]);
        let runs_first = core.reloads.is_empty() && never(&pairs, [Part::Fringe, Part::Core]);

        let mut stores = accesses.all.iter().filter(|it| it.writes && core.holds(it));
        let crosses = |&ends: &[&Access<'a>; 2]| {
            core.spine.iter().any(|&l| core.may_depend(&accesses, ends, [Part::Core; 2], Some(l)))
        };
        let accumulates =
            stores.all(|it| !it.position.mentions(root.counter)) && !pairs.iter().any(crosses);
        (runs_last || runs_first).then_some(Self { runs_last, accumulates, ..core })
    }

    /// Follows the deepest loops of `root` down to the last whose bounds move with it.
    fn shape(f: &'a Function, polynomials: &Polynomials<'_>, root: Loop<'a>) -> Option<Self> {
        let is_plain =
            |l: &Loop<'_>| l.carried.is_empty() && !has_stop(f, *l) && l.is_unconstrained();
        is_plain(&root).then_some(())?;
        let deepest = |l: &Loop<'a>| {
            f.insts(l.body).filter_map(Inst::as_loop).max_by_key(|it| height(f, it.inst))
        };
        let mut spine: Vec<_> = std::iter::successors(deepest(&root), deepest).collect();
        let moves = |l: &Loop<'_>| {
            [l.start, l.end].map(|bound| polynomials.of(bound).mentions(root.counter))
        };
        spine.truncate(1 + spine.iter().rposition(|l| moves(l) != [false; 2])?);

        let (last, mut limits) = (spine[spine.len() - 1], Vec::new());
        let is_fixed = |value: Value| !f.is_inside(value, root.body);
        let is_rectangle = f.loops(last.body).all(|l| is_fixed(l.start) && is_fixed(l.end));
        (is_rectangle && spine.iter().all(is_plain) && moves(&last) != [true; 2]).then_some(())?;
        for (l, is_start) in spine.iter().flat_map(|l| [(l, true), (l, false)]) {
            let bound = polynomials.of(if is_start { l.start } else { l.end });
            let is_known = |atom| {
                is_fixed(atom) || atom == root.counter || spine.iter().any(|l| l.counter == atom)
            };
            (bound.atoms().all(is_known) && bound.range(f).fits(Scalar::I64)).then_some(())?;
            match bound.linear_in(root.counter)?.0.as_constant()? {
                0 => {}
                slope @ (1 | -1) => limits.push(Limit {
                    counter: l.counter,
                    is_start,
                    bound,
                    is_tightest_last: (slope > 0) == is_start,
                }),
                _ => return None,
            }
        }
        let (slice, reloads) = Default::default();
        Some(Self { root, spine, limits, slice, reloads, runs_last: false, accumulates: false })
    }

    fn last(&self) -> Loop<'a> {
        self.spine[self.spine.len() - 1]
    }

    fn holds(&self, access: &Access<'_>) -> bool {
        access.inner.iter().any(|l| l.counter == self.last().counter)
    }

    /// `None` if the core uses a value that it can neither compute cheaply nor load.
    fn find_slice(&mut self, f: &'a Function) -> Option<()> {
        let (root, last) = (self.root, self.last());
        let around = [&[root], &self.spine[..]].concat();
        let before = around.windows(2).flat_map(|pair| {
            f.insts(pair[0].body).take_while(|&it| !std::ptr::eq(it, pair[1].inst))
        });
        let before: Vec<&Inst> = before.collect();
        let mut needed: Vec<Value> = f
            .walk(last.body)
            .flat_map(Inst::uses)
            .filter(|&it| !f.is_inside(it, last.body))
            .collect();
        for &inst in before.iter().rev() {
            let held = match inst.op {
                Op::Store(_) => Some(inst.args[1])
                    .filter(|&it| f.is_inside(it, root.body) && f.ty(it) != Type::INDEX),
                Op::Load(_) => Some(inst.result()),
                _ => None,
            };
            if let Some(value) = held.filter(|it| needed.contains(it)) {
                needed.retain(|&it| it != value);
                needed.push(inst.args[0]);
                let is_written = f.walk(root.body).any(|it| it.op.writes() == inst.op.array());
                self.reloads.extend(is_written.then_some(inst));
            } else if inst.results.iter().any(|result| needed.contains(result)) {
                (inst.op.is_pure() && !matches!(inst.op, Op::Div | Op::Sqrt | Op::Min | Op::Max))
                    .then_some(())?;
                needed.extend(&inst.args);
            } else {
                continue;
            }
            self.slice.insert(0, inst);
        }
        Some(())
    }

    /// Whether, within one tile, `sink` may come to an element after `source` has, each in its part
    /// of the tile, and in different iterations of the loop `across`.
    fn may_depend(
        &self,
        accesses: &Accesses<'a>,
        ends: [&Access<'a>; 2],
        parts: [Part; 2],
        across: Option<Loop<'a>>,
    ) -> bool {
        if (0..2).any(|k| parts[k] == Part::Core && !self.holds(ends[k])) {
            return false;
        }
        let mut pair = Pair::new(accesses, ends);
        let tile = [(); 2].map(|()| pair.unknown());
        // Each entry lists alternatives, of which one must hold.
        let mut choices: Vec<Vec<Constraints>> = Vec::new();
        for (k, side) in [Side::First, Side::Second].into_iter().enumerate() {
            let counter = pair.form(side, &Polynomial::atom(self.root.counter));
            choices.push(vec![vec![
                (&counter - &tile[0], Interval::at_least(0)),
                (&tile[1] - &counter, Interval::at_least(0)),
            ]]);
            let margins = self.limits.iter().map(|limit| {
                let (slope, rest) = limit.bound.linear_in(self.root.counter).expect("it is affine");
                let moved =
                    &tile[usize::from(limit.is_tightest_last)] * slope.constant_term().into();
                let past = &pair.form(side, &(&Polynomial::atom(limit.counter) - &rest)) - &moved;
                let sides = [Interval::at_least(0), Interval::at_most(-1)];
                (past, sides[usize::from(!limit.is_start)], sides[usize::from(limit.is_start)])
            });
            match parts[k] {
                Part::Core => {
                    choices.push(vec![margins.map(|(past, inside, _)| (past, inside)).collect()])
                }
                Part::Fringe if self.holds(ends[k]) => {
                    choices.push(margins.map(|(past, _, outside)| vec![(past, outside)]).collect())
                }
                _ => {}
            }
        }
        let distances: Vec<Affine> =
            accesses.common_loops(ends[0], ends[1]).into_iter().map(|l| pair.distance(l)).collect();
        let number = |access: &Access<'_>| {
            accesses.all.iter().position(|it| std::ptr::eq(it.inst, access.inst))
        };
        let levels = distances.len() + usize::from(number(ends[0]) < number(ends[1]));
        let is_later = |level: usize| {
            let within = |k| if k < level { Interval::point(0) } else { Interval::at_least(1) };
            distances
                .iter()
                .take(level + 1)
                .enumerate()
                .map(|(k, it)| (it.clone(), within(k)))
                .collect()
        };
        choices.push((0..levels).map(is_later).collect());
        if let Some(distance) = across.map(|l| pair.distance(l)) {
            choices.push(
                [Interval::at_least(1), Interval::at_most(-1)]
                    .map(|it| vec![(distance.clone(), it)])
                    .into(),
            );
        }
        let admitted =
            choices.iter().fold(vec![Vec::new()], |so_far: Vec<Constraints>, alternatives| {
                let longer = so_far.iter().flat_map(|given| {
                    alternatives.iter().map(move |own| [&given[..], own].concat())
                });
                longer.filter(|all| pair.admits(all)).collect()
            });
        !admitted.is_empty()
    }
}

type Constraints = Vec<(Affine, Interval)>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Core,
    Fringe,
    Either,
}

struct Splitter<'a, 'r> {
    rw: Rewriter<'a>,
    /// By the counter of their root.
    found: FxHashMap<Value, Core<'a>>,
    size: u32,
    report: &'r mut Report,
}

impl<'a> Rewrite<'a> for Splitter<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some(core) = inst.as_loop().and_then(|l| self.found.remove(&l.counter)) else {
            return self.copy(inst);
        };
        let (root, most) = (core.root, LEAST_TILES * self.size);
        let is_long = [Assumption::trip_count(&[root], Interval::at_least(i128::from(most) + 1))];
        version_loop(
            &mut self.rw,
            root,
            &is_long,
            Fallback::Planned(When::LongRange, root.info),
            |rw| {
                let size = rw.b.index(self.size.into());
                let (tiles, [first, end]) = pieces(rw, root, size, 0, LEAST_TILES);
                // The intervals then know that no tile starts earlier than the loop.
                let first = [first, rw.get(root.start)];
                let mut tile = Tile { core: &core, range: [rw.b.op(Op::Max, &first), end], rw };
                let parts = if core.runs_last {
                    [Tile::fringe, Tile::core]
                } else {
                    [Tile::core, Tile::fringe]
                };
                parts.iter().for_each(|part| part(&mut tile));
                tiles.close(rw);
                set_finished(rw, root);
                rw.get_all(&inst.results)
            },
        );
        self.report.remark(
            root.id().when(When::LongRange, true),
            inst.span,
            Remark::SplitsCore { rows: self.size },
        );
    }
}

struct Tile<'t, 'a> {
    rw: &'t mut Rewriter<'a>,
    core: &'t Core<'a>,
    range: [Value; 2],
}

impl<'a> Rewrite<'a> for Tile<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        self.rw
    }

    /// Copies the nest without its core.
    fn inst(&mut self, inst: &'a Inst) {
        let (core, last) = (self.core, self.core.last());
        if !std::ptr::eq(inst, last.inst) {
            return self.copy(inst);
        }
        let (own, outer) = core.limits.split_last().expect("the last loop has a limit");
        let inside = outer.iter().map(|limit| {
            let (bound, counter) = (self.tightest(limit), self.rw.get(limit.counter));
            if limit.is_start {
                self.rw.b.op(Op::Le, &[bound, counter])
            } else {
                self.rw.b.op(Op::Lt, &[counter, bound])
            }
        });
        let (inside, edge, rw) = (inside.collect(), self.tightest(own), &mut *self.rw);
        let (header, is_in_core) = (rw.header(last), rw.b.all(inside));
        let (mut range, side) = (header.range(), usize::from(own.is_start));
        let edge = rw.b.op(Op::Select, &[is_in_core, edge, range[side]]);
        range[side] = rw.b.op(if own.is_start { Op::Min } else { Op::Max }, &[edge, range[side]]);
        loop_over(rw, last, *last.info, &header.over(range));
        set_finished(rw, last);
    }
}

impl Tile<'_, '_> {
    /// The bound that holds for the whole tile.
    fn tightest(&mut self, limit: &Limit) -> Value {
        let (slope, rest) = limit.bound.linear_in(self.core.root.counter).expect("it is affine");
        let (rest, b) = (self.rw.evaluate(&rest), &mut self.rw.b);
        let row = if limit.is_tightest_last {
            b.op_int(Op::Sub, self.range[1], 1)
        } else {
            self.range[0]
        };
        b.op(if slope.is_negative() { Op::Sub } else { Op::Add }, &[rest, row])
    }

    fn fringe(&mut self) {
        let root = self.core.root;
        let header = self.rw.header(root).over(self.range);
        loop_over(self, root, root.info.staying_scalar(true), &header);
    }

    fn core(&mut self) {
        let (core, polynomials) = (self.core, Polynomials::new(self.rw.source));
        let mut order = [&[core.root], &core.spine[..]].concat();
        order.rotate_left(core.accumulates.into());
        let open = order.iter().map(|&l| {
            let bound = |(bound, is_start)| match core
                .limits
                .iter()
                .find(|it| it.counter == l.counter && it.is_start == is_start)
            {
                Some(limit) => self.tightest(limit),
                None if l.counter == core.root.counter => self.range[usize::from(!is_start)],
                None => self.rw.evaluate(&polynomials.of(bound)),
            };
            let (range, mut info) = ([(l.start, true), (l.end, false)].map(bound), *l.info);
            info.id = info.id.when(When::Piece(1), true);
            Open::new(self.rw, l, range, info)
        });
        let open: Vec<Open> = open.collect();
        for &inst in &core.slice {
            if let Op::Store(array) = inst.op {
                let (position, ty) = (self.rw.get(inst.args[0]), self.rw.source.ty(inst.args[1]));
                let stored = self.rw.b.typed(Op::Load(array), &[position], ty);
                self.rw.set(inst.args[1], stored);
            } else {
                self.rw.copy(inst);
            }
        }
        self.rw.source.insts(core.last().body).for_each(|inst| self.rw.copy(inst));
        open.into_iter().rev().for_each(|l| l.close(self.rw));
    }
}
