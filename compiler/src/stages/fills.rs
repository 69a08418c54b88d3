//! Dead store elimination for the fills of dynamic arrays. What is left of a fill becomes a stage.
//!
//! ```text
//! t = allocate n, filled with v; for i in 1..n { t[i] = .. }
//!     =>   t = allocate n; for i in 0..1 { t[i] = v }; for i in 1..n { t[i] = .. }
//! ```
//!
//! Only the first nest that touches an array is looked at. If that stores all of it, or all that is
//! ever loaded, there is no fill; and if it stores a box, the fill goes around that.
//!
//! Afterwards each array has one allocation, and nothing that it holds is needed before the first
//! instruction to touch it in the innermost block that has all its accesses. Folding relies on both.

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arithmetic::Arithmetic;
use super::footprint::{Axis, Footprint};
use super::survey::{splits, uses, with_facts};
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::*;
use crate::report::{ArrayReport, Fate, Fill, Report};

pub fn place(f: &Function, report: &mut Report) -> Option<Function> {
    f.may_allocate().then_some(())?;
    let polynomials = Polynomials::new(f);
    let mut lives = lives(f, &polynomials);
    judge(f, &polynomials, &mut lives);

    let (renamed, seen) = Default::default();
    Some(
        Filler {
            rw: Rewriter::new(f),
            polynomials: &polynomials,
            lives: &lives,
            report,
            renamed,
            seen,
        }
        .run(),
    )
}

/// One allocation, and the accesses that follow it.
struct Life<'a> {
    array: ArrayId,
    allocation: &'a Inst,
    /// What a fill must come before, if anything is loaded.
    first_use: Option<&'a Inst>,
    /// No access to the array is outside the block of an allocation.
    is_scoped: bool,
    loads: Vec<&'a Inst>,
    /// Of the first nest to touch it: in the allocation's block, and then in each block further in that
    /// has all the accesses.
    writers: Vec<Writer<'a>>,
}

struct Writer<'a> {
    footprint: Footprint<'a>,
    is_whole: bool,
    /// Every load inside the nest, and every load after it, is of an element that it has stored.
    feeds_itself: bool,
    feeds_others: bool,
}

impl Life<'_> {
    fn fill(&self) -> Fill {
        let is_dead =
            self.writers.iter().any(|it| it.feeds_itself && (it.is_whole || it.feeds_others));
        match self.first_use {
            Some(_) if !is_dead && self.stored_box().is_some() => Fill::Border,
            Some(_) if !is_dead => Fill::Whole,
            _ => Fill::Dropped,
        }
    }

    /// What is stored straight after the fill, if that is a run of elements in each of some rows: the
    /// axes along the run, and the one across the rows unless the array has only one.
    fn stored_box(&self) -> Option<(&Footprint<'_>, &[Axis<'_>], Option<&Axis<'_>>)> {
        let Writer { footprint, .. } = self.writers.first().filter(|it| it.feeds_itself)?;
        let (rows, run) = match footprint.axes.split_last()? {
            (last, run) if self.extents().len() > 1 => (Some(last), run),
            _ => (None, &footprint.axes[..]),
        };
        let is_next = ptr::eq(footprint.nest[0].inst, self.first_use?);
        (is_next && run.iter().all(|axis| axis.is_dense)).then_some((footprint, run, rows))
    }

    fn extents(&self) -> &[Value] {
        &self.allocation.args[2..]
    }
}

fn lives<'a>(f: &'a Function, polynomials: &Polynomials<'_>) -> Vec<Life<'a>> {
    let (mut lives, mut covered) = (Vec::new(), FxHashMap::<ArrayId, usize>::default());
    for block in f.walk(&f.body).flat_map(|inst| &inst.blocks).chain([&f.body]) {
        for (place, allocation) in f.insts(block).enumerate() {
            let Op::Allocate(array) = allocation.op else { continue };
            let rest = f
                .insts(block)
                .skip(place + 1)
                .take_while(|inst| f.parts(inst).all(|part| part.op != allocation.op));
            let users = users(f, rest, array);
            let accesses = || users.iter().flat_map(|inst| f.parts(inst));
            let loads: Vec<_> = accesses().filter(|inst| inst.op == Op::Load(array)).collect();
            *covered.entry(array).or_default() +=
                loads.len() + accesses().filter(|inst| inst.op == Op::Store(array)).count();
            let first_use = users.first().copied().filter(|_| !loads.is_empty());
            lives.push(Life {
                array,
                allocation,
                first_use,
                is_scoped: true,
                loads,
                writers: writers(f, polynomials, users, array),
            });
        }
    }
    let count_uses = |array| f.walk(&f.body).filter(|inst| uses(inst, array)).count();
    for life in lives.iter_mut().filter(|life| covered[&life.array] != count_uses(life.array)) {
        (life.is_scoped, life.first_use, life.writers) = (false, Some(life.allocation), Vec::new());
    }
    lives
}

fn users<'a>(
    f: &'a Function,
    insts: impl Iterator<Item = &'a Inst>,
    array: ArrayId,
) -> Vec<&'a Inst> {
    insts.filter(|inst| f.parts(inst).any(|part| uses(part, array))).collect()
}

fn writers<'a>(
    f: &'a Function,
    polynomials: &Polynomials<'_>,
    outermost: Vec<&'a Inst>,
    array: ArrayId,
) -> Vec<Writer<'a>> {
    let levels = std::iter::successors(Some(outermost), |level| {
        let [only] = level[..] else { return None };
        let mut inside = only
            .blocks
            .iter()
            .map(|block| users(f, f.insts(block), array))
            .filter(|it| !it.is_empty());
        inside.next().filter(|_| inside.next().is_none())
    });
    let footprints =
        levels.filter_map(|level| Footprint::of(f, polynomials, level.first()?.as_loop()?, array));
    footprints
        .map(|footprint| Writer {
            footprint,
            is_whole: false,
            feeds_itself: true,
            feeds_others: true,
        })
        .collect()
}

fn judge<'a>(f: &'a Function, polynomials: &Polynomials<'_>, lives: &mut [Life<'a>]) {
    with_facts(f, |facts, inst, _| {
        for life in lives
            .iter_mut()
            .filter(|life| inst.as_loop().is_some() || inst.op == Op::Load(life.array))
        {
            let is_own_load = life.loads.iter().any(|&load| ptr::eq(load, inst));
            for Writer { footprint, is_whole, feeds_itself, feeds_others } in &mut life.writers {
                if ptr::eq(inst, footprint.nest[0].inst) {
                    *is_whole = footprint.is_whole(
                        facts,
                        polynomials,
                        &polynomials.of(life.allocation.args[0]),
                    );
                } else if is_own_load {
                    let mut instance =
                        || footprint.instance_at(facts, &polynomials.of(inst.args[0]));
                    if f.is_inside(inst.result(), footprint.nest[0].body) {
                        *feeds_itself = *feeds_itself
                            && instance().is_some_and(|it| footprint.precedes(f, &it, inst));
                    } else if !*is_whole {
                        *feeds_others = *feeds_others && instance().is_some();
                    }
                }
            }
        }
    });
}

struct Filler<'a, 'l> {
    rw: Rewriter<'a>,
    polynomials: &'l Polynomials<'a>,
    lives: &'l [Life<'a>],
    report: &'l mut Report,
    /// What each array is called since its latest allocation, unless nothing loads it.
    renamed: FxHashMap<ArrayId, Option<ArrayId>>,
    seen: FxHashSet<ArrayId>,
}

impl<'a> Rewrite<'a> for Filler<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let lives = self.lives;
        let is_due = |life: &&Life<'_>| {
            life.is_scoped
                && life.first_use.is_some_and(|it| ptr::eq(it, inst))
                && life.fill() != Fill::Dropped
        };
        for life in lives.iter().filter(is_due) {
            self.fill(life);
        }
        match inst.op {
            Op::Allocate(_) => self.allocate(
                lives.iter().find(|life| ptr::eq(life.allocation, inst)).expect("each has a life"),
            ),
            Op::Load(array) => self.copy_as(Op::Load(self.name(array)), inst),
            Op::Store(array) if self.renamed.get(&array) == Some(&None) => {}
            Op::Store(array) => self.copy_as(Op::Store(self.name(array)), inst),
            _ => self.copy(inst),
        }
    }
}

impl<'a> Filler<'a, '_> {
    fn name(&self, array: ArrayId) -> ArrayId {
        self.renamed.get(&array).copied().flatten().unwrap_or(array)
    }

    fn allocate(&mut self, life: &Life<'a>) {
        let (declared, is_read) = (self.rw.source.array(life.array), life.first_use.is_some());
        let is_copy = life.is_scoped && !self.seen.insert(life.array);
        let id = if is_copy { self.rw.b.copy_array(life.array) } else { life.array };
        self.renamed.insert(life.array, is_read.then_some(id));
        let (name, span, fate) = (
            declared.name.clone(),
            life.allocation.span,
            if is_read { Fate::Whole } else { Fate::Unread },
        );
        self.report.arrays.push(ArrayReport { id, name, span, fate, fill: life.fill() });

        let (count, b) = (self.rw.get(life.allocation.args[0]), &mut self.rw.b);
        let succeeds =
            if is_read { b.typed(Op::Allocate(id), &[count], Type::BOOL) } else { b.bool(true) };
        self.rw.set(life.allocation.result(), succeeds);
        if !life.is_scoped {
            self.rw.b.open(&[]);
            self.fill(life);
            self.rw.b.close_if(succeeds, Vec::new(), Vec::new());
        }
    }

    /// A loop over the rows, if there are several, as the other stages are likely to have.
    fn fill(&mut self, life: &Life<'a>) {
        self.rw.stand_at(life.allocation);
        let (count, extents) =
            (self.rw.get(life.allocation.args[0]), self.rw.get_all(life.extents()));
        let zero = self.rw.b.index(0);
        let stored = life.stored_box();
        if extents.len() == 1 {
            let run = stored.map(|(footprint, axes, _)| {
                self.run_of(footprint, axes, &footprint.corner(self.polynomials, axes))
            });
            return self.fill_row(life, zero, count, run);
        }
        let stride =
            life.extents()[1..].iter().fold(Polynomial::constant(1), |product, &extent| {
                &product * &self.polynomials.of(extent)
            });
        let length = self.rw.evaluate(&stride);
        // Rows of no elements may be any number.
        let rows = self.rw.b.op(Op::Min, &[extents[0], count]);
        self.repeat([zero, rows], |this, row| {
            let stored = stored.and_then(|(footprint, axes, across)| {
                Some((footprint, axes, across.filter(|it| it.step == stride)?.l))
            });
            let run = stored.map(|(footprint, axes, l)| {
                let [[first_row, column], ..] =
                    splits(&footprint.corner(this.polynomials, axes), &stride);
                let [start, end] = this.run_of(footprint, axes, &column);
                let (first_row, bounds) = (
                    this.rw.evaluate(&first_row),
                    [l.start, l.end].map(|bound| this.rw.get(bound)),
                );
                let m = Arithmetic::new(&mut this.rw.b);
                let (counter, [first, past]) =
                    (m.of(row) - first_row, bounds.map(|bound| m.of(bound)));
                let start = m.of(start).if_below([counter, past], length);
                [m.of(length).if_below([counter, first], start).value, end]
            });
            let start = this.rw.b.op(Op::Mul, &[row, length]);
            this.fill_row(life, start, length, run);
        });
    }

    /// The elements that `axes` store from `start` on.
    fn run_of(
        &mut self,
        footprint: &Footprint<'_>,
        axes: &[Axis<'_>],
        start: &Polynomial,
    ) -> [Value; 2] {
        let start = self.rw.evaluate(start);
        let ranges: Vec<_> = axes
            .iter()
            .map(|axis| [axis.l.start, axis.l.end].map(|bound| self.rw.get(bound)))
            .collect();
        let m = Arithmetic::new(&mut self.rw.b);
        let trips =
            ranges.iter().map(|&[start, end]| m.of(end).with(Op::SaturatingSub, start).max(0));
        let len = trips.fold(m.of(footprint.stores.len() as i64), |len, trips| len * trips);
        [start, len.with(Op::SaturatingAdd, start).value]
    }

    /// Fills `length` elements from `start` on, but for those in the range `spared` among them.
    fn fill_row(
        &mut self,
        life: &Life<'a>,
        start: Value,
        length: Value,
        spared: Option<[Value; 2]>,
    ) {
        let (value, array) = (self.rw.get(life.allocation.args[1]), self.name(life.array));
        let m = Arithmetic::new(&mut self.rw.b);
        let zero = m.of(0).value;
        let ranges = match spared {
            Some([from, to]) => vec![
                [zero, m.of(from).min(length).value],
                [m.of(to).max(from).max(0).value, length],
            ],
            None => vec![[zero, length]],
        };
        for range in ranges {
            self.repeat(range, |this, column| {
                let position = this.rw.b.op(Op::Add, &[start, column]);
                this.rw.b.effect(Op::Store(array), &[position, value]);
            });
        }
    }

    fn repeat(&mut self, range: [Value; 2], body: impl FnOnce(&mut Self, Value)) {
        let header = Header::new(range, self.rw.b.index(1), &[]);
        let counter = self.rw.b.open_loop(&header)[0];
        body(self, counter);
        let stop = self.rw.b.bool(false);
        self.rw.b.close_loop(LoopInfo::default(), &header, vec![stop]);
    }
}
