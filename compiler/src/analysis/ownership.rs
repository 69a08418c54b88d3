//! Privatization and array sections: why the iterations of a parallel loop share no element of an array.
//!
//! ```text
//! for y in 0..h { counts[y, image[y, x]] += 1 }   =>   `counts` is partitioned along its first axis
//! ```
//!
//! In a mutable view no two subscripts name one element, and every subscript is checked. So accesses
//! that keep apart along one axis are independent, whatever the strides and the other subscripts are.
//! Flat positions no longer show that, so this reads source form.

use std::collections::{BTreeMap, BTreeSet};

use super::polynomial::{Polynomial, Polynomials};
use crate::ir::{
    ArrayId, Block, Function, Inst, Loop, Op, Ownership, Span, Storage, Type, Value, ViewOp,
};

/// A partition whose subscripts may wrap is right if the trip count, times the greater of this and
/// the array's length, fits `i64`.
pub const STEEPEST_SLOPE: i64 = 1 << 20;
/// The most by which a slope may exceed the length of its band, for each of two reasons.
const SLACK: i64 = STEEPEST_SLOPE / 4;
/// An array with more sections in one loop, or a view made in more steps, is not analysed.
const MOST_SECTIONS: usize = 256;
const MOST_STEPS: usize = 64;

/// For the pragma of each parallel loop, the arrays that it partitions, and those of fixed size that it declares.
pub fn find(source: &Function) -> Vec<(Span, ArrayId, Ownership)> {
    if !source.has_parallel_loop() {
        return Vec::new();
    }
    let (polynomials, views) = (Polynomials::new(source), first_views(source, &source.body));
    let mut found = BTreeMap::new();
    for l in source.loops(&source.body) {
        let Some(pragma) = l.info.pragmas.parallel else { continue };
        let (nest, inside) =
            (Nest { f: source, polynomials: &polynomials, l }, first_views(source, l.body));
        let Some(sections) = nest.sections() else { return Vec::new() };
        let mut owners: BTreeMap<_, _> =
            sections.iter().map(|(&array, sections)| (array, nest.partition(sections))).collect();
        for (&array, count) in &inside {
            if matches!(source.array(array).storage, Storage::Local { .. })
                && views[&array] == *count
            {
                owners.insert(array, Some(Ownership::Private));
            }
        }
        for (array, ownership) in owners {
            // The copies of a helper's loop have one pragma.
            found
                .entry((pragma, array))
                .or_insert(ownership)
                .take_if(|earlier| Some(*earlier) != ownership);
        }
    }
    found
        .into_iter()
        .filter_map(|((pragma, array), ownership)| Some((pragma, array, ownership?)))
        .collect()
}

/// How often `block` makes a first view of each array, as a declaration does.
fn first_views(f: &Function, block: &Block) -> BTreeMap<ArrayId, usize> {
    let mut counts = BTreeMap::new();
    for inst in f.walk(block) {
        if let Op::View(op) = inst.op
            && let Some(array) = op.array()
        {
            *counts.entry(array).or_default() += 1;
        }
    }
    counts
}

/// Where an access may lie.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Section {
    writes: bool,
    /// The leaves of a record have no element in common.
    leaf: Option<u32>,
    /// The view whose axes are meant, unless they are the array's own.
    shape: Option<Value>,
    /// All of these hold.
    bands: Vec<Band>,
}

/// Along `axis`, in iteration `i`, the `len` subscripts from `slope * i + start` on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Band {
    axis: usize,
    slope: Polynomial,
    start: Polynomial,
    len: Polynomial,
}

impl Band {
    /// Whether one iteration's band never meets the `other` of another iteration.
    fn avoids(&self, other: &Self) -> bool {
        let fits_slope = |len: &Polynomial, shift: &Polynomial| {
            [1, -1].into_iter().any(|sign| {
                let room = &(&self.slope.times(sign) - len) - shift;
                room.as_constant().is_some_and(|room| (0..SLACK).contains(&room))
            })
        };
        let shift = &other.start - &self.start;

        (self.axis, &self.slope) == (other.axis, &other.slope)
            && shift.as_constant().is_some_and(|shift| (-SLACK..SLACK).contains(&shift))
            && fits_slope(&other.len, &shift)
            && fits_slope(&self.len, &shift.times(-1))
    }
}

struct Nest<'a> {
    f: &'a Function,
    polynomials: &'a Polynomials<'a>,
    l: Loop<'a>,
}

impl<'a> Nest<'a> {
    /// Those of each array that the loop stores to.
    fn sections(&self) -> Option<BTreeMap<ArrayId, BTreeSet<Section>>> {
        let mut all: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for inst in self
            .f
            .walk(self.l.body)
            .filter(|inst| matches!(inst.op, Op::View(ViewOp::Get | ViewOp::Set)))
        {
            let (array, section) = self.section(inst)?;
            all.entry(array).or_default().insert(section);
        }
        all.retain(|_, sections| sections.iter().any(|section| section.writes));
        Some(all)
    }

    fn section(&self, access: &'a Inst) -> Option<(ArrayId, Section)> {
        let f = self.f;
        let steps = std::iter::successors(Some(access), |step| {
            f.def(*step.args.first().filter(|&&view| matches!(f.ty(view), Type::View(..)))?)
        });
        let mut steps: Vec<_> = steps.take(MOST_STEPS).collect();
        let first = steps.pop()?;
        let Op::View(op) = first.op else { return None };
        let leaf = if let ViewOp::Leaf { leaf, .. } = op { Some(leaf) } else { None };
        let shape = matches!(op, ViewOp::Allocate(_)).then(|| first.result());
        let mut section =
            Section { writes: access.results.is_empty(), leaf, shape, bands: Vec::new() };
        // For each axis that is left, its number and where it now starts.
        let whole = |view| {
            Vec::from_iter(
                (0..f.ty(view).rank() as usize).map(|axis| (axis, Polynomial::default())),
            )
        };
        let (mut axes, one) = (whole(first.result()), Polynomial::constant(1));
        for step in steps.into_iter().rev() {
            let operand = |k: usize| self.polynomials.of(step.args[k]);
            match step.op {
                Op::View(ViewOp::Shape(shape)) => {
                    let rank = f.ty(step.result()).rank();
                    let keeps_axes = rank as usize == axes.len()
                        && (rank - shape.kept > 1 || shape.strided == 0);
                    if keeps_axes {
                        continue;
                    }
                    // What follows stays within the view that is reshaped.
                    if shape.is_shared || f.is_inside(step.result(), self.l.body) {
                        break;
                    }
                    (section.shape, axes) = (Some(step.result()), whole(step.result()));
                }
                Op::View(ViewOp::Row { axis }) => {
                    let (axis, start) = axes.remove(axis as usize);
                    section.bands.extend(self.band(axis, &(&start + &operand(1)), &one));
                }
                Op::View(ViewOp::Slice { axis }) => {
                    let (axis, start) = &mut axes[axis as usize];
                    *start = &*start + &operand(1);
                    section.bands.extend(self.band(*axis, start, &(&operand(2) - &operand(1))));
                }
                _ => {
                    let each = axes
                        .iter()
                        .zip(1..)
                        .map(|((axis, start), k)| self.band(*axis, &(start + &operand(k)), &one));
                    section.bands.extend(each.flatten());
                }
            }
        }
        Some((op.array()?, section))
    }

    /// `None` unless the subscripts move with the counter, and with nothing else in the loop.
    fn band(&self, axis: usize, first: &Polynomial, len: &Polynomial) -> Option<Band> {
        let (slope, start) = first.linear_in(self.l.counter)?;
        let is_invariant =
            |it: &Polynomial| it.atoms().all(|atom| !self.f.is_inside(atom, self.l.body));
        (slope.as_constant() != Some(0) && [&slope, &start, len].into_iter().all(is_invariant))
            .then(|| Band { axis, slope, start, len: len.clone() })
    }

    fn partition(&self, sections: &BTreeSet<Section>) -> Option<Ownership> {
        (sections.len() <= MOST_SECTIONS).then_some(())?;
        let mut may_wrap = false;
        for store in sections.iter().filter(|section| section.writes) {
            for other in sections.iter().filter(|other| other.leaf == store.leaf) {
                let avoids = |own: &&Band| {
                    store.shape == other.shape && other.bands.iter().any(|band| own.avoids(band))
                };
                may_wrap |=
                    !matches!(store.bands.iter().find(avoids)?.slope.as_constant(), Some(1 | -1));
            }
        }
        Some(Ownership::Partitioned { may_wrap })
    }
}
