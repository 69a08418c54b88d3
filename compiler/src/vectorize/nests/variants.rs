//! Builds one form of an isolated nest.

use super::band::{band, interchange, set_finished};
use super::blocks::{blocks_of_rows, in_blocks_of_rows};
use super::fold::fold_sums;
use super::forms::is_same;
use super::jam::{self, Edge};
use super::pack::{Packed, pack};
use super::partial_sums::share_partial_sums;
use super::price::Price;
use super::schedule::use_loads_at_once;
use super::tidied;
use super::unroll::unroll_records;
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Function, Inst, Loop, LoopId, LoopInfo, Op, Rewrite, Rewriter, Value};
use crate::legalize::Pricer;
use crate::report::Remark;
use crate::target::Cpu;

use crate::vectorize::isolate::the_loop;
use crate::vectorize::legality::parts;
use crate::vectorize::prepare::promote_elements;

/// What is known of an isolated nest.
pub struct Nest<'a> {
    pub f: &'a Function,
    pub cpu: &'a Cpu,
    pub root: Loop<'a>,
    pub band: Vec<Loop<'a>>,
    pub accesses: Accesses<'a>,
    /// The counters of the loops whose iterations are independent, given `conditions`.
    independent: Vec<Value>,
    pub conditions: Vec<Polynomial>,
}

#[derive(Clone)]
pub struct Form<'a> {
    /// The loops of the band, outermost first.
    pub order: Vec<Loop<'a>>,
    pub jam: Option<Jam<'a>>,
    /// The last loop, if it alone is serial, and runs a few iterations at a time for all the rest of the nest.
    pub blocked: Option<Loop<'a>>,
}

impl<'a> Form<'a> {
    pub fn new(order: Vec<Loop<'a>>, jam: Option<Jam<'a>>) -> Self {
        Self { order, jam, blocked: None }
    }
}

#[derive(Clone, Copy)]
pub struct Jam<'a> {
    pub l: Loop<'a>,
    pub rows: u32,
    pub edge: Edge,
}

#[derive(Clone)]
pub struct Variant<'a> {
    pub form: Form<'a>,
    pub function: Function,
    pub price: Price,
    /// What was done to which loop.
    pub changes: Vec<(LoopId, Remark)>,
}

/// What a variant copies into panels, in terms of the nest's own loops.
pub struct Operand<'a> {
    /// Each of these reads all of it.
    pub rows: Loop<'a>,
    /// The columns and the depth.
    pub extents: [Loop<'a>; 2],
    /// For each column and step in depth.
    pub element_bytes: u32,
    pub is_consecutive: bool,
}

impl<'a> Nest<'a> {
    pub fn new(f: &'a Function, polynomials: &'a Polynomials<'a>, cpu: &'a Cpu) -> Self {
        let root = the_loop(f);
        let accesses = Accesses::of(f, polynomials, root);
        let (mut independent, mut conditions) = (Vec::new(), Vec::new());
        for l in parts(f, root.inst).filter_map(Inst::as_loop) {
            if let Ok(own) = accesses.independent(l) {
                independent.push(l.counter);
                conditions.extend(own);
            }
        }
        conditions.sort();
        conditions.dedup();
        Self { f, cpu, root, band: band(f, root), accesses, independent, conditions }
    }

    pub fn is_independent(&self, l: Loop<'_>) -> bool {
        self.independent.contains(&l.counter)
    }

    pub fn loops(&self) -> impl Iterator<Item = Loop<'a>> {
        parts(self.f, self.root.inst).filter_map(Inst::as_loop)
    }

    /// The source's loop `id`, if its bounds are known before the nest.
    pub fn fixed_loop(&self, id: LoopId) -> Option<Loop<'a>> {
        let is_fixed = |bound: Value| !self.f.is_inside(bound, self.root.body);
        self.loops().find(|l| l.is_copy_of(id) && is_fixed(l.start) && is_fixed(l.end))
    }

    pub fn build(&self, form: &Form<'a>, pricer: &mut Pricer<'_>) -> Variant<'a> {
        self.finish(form, self.reorder(form), pricer)
    }

    /// Like [`Self::build`], with panels of this many vectors for the loop around the jammed one.
    pub fn pack(
        &self,
        form: &Form<'a>,
        vectors: u32,
        pricer: &mut Pricer<'_>,
    ) -> Option<(Variant<'a>, Operand<'a>)> {
        let rows = form.jam?.l;
        let outside = form.order.iter().position(|l| l.counter == rows.counter)?.checked_sub(1)?;
        let Packed { function, depth, element_bytes, is_consecutive } =
            pack(&self.reorder(form), outside, vectors, pricer.target)?;
        let depth = self.fixed_loop(depth)?;
        let (columns, mut variant) = (form.order[outside], self.finish(form, function, pricer));
        variant.changes.push((columns.id(), Remark::Packed));
        Some((variant, Operand { rows, extents: [columns, depth], element_bytes, is_consecutive }))
    }

    /// Like [`Self::build`], without the short inner loops, if there are any.
    pub fn unroll(&self, form: &Form<'a>, pricer: &mut Pricer<'_>) -> Option<Variant<'a>> {
        let ordered = self.reorder(form);
        let (function, loops) = unroll_records(&ordered, the_loop(&ordered))?;
        let mut variant = self.finish(form, function, pricer);
        variant.changes.extend(loops.into_iter().map(|id| (id, Remark::UnrolledForOuterLanes)));
        Some(variant)
    }

    /// The source's form, with each sum over a constant patch made by one loop.
    pub fn fold(&self, pricer: &mut Pricer<'_>) -> Option<Variant<'a>> {
        let form = self.source_form();
        let (function, loops) = fold_sums(&self.reorder(&form), pricer.target)?;
        let mut variant = self.finish(&form, function, pricer);
        variant.changes.extend(loops.into_iter().map(|id| (id, Remark::UnrolledInside)));
        Some(variant)
    }

    /// `form` in blocks of `depth`, which is the last loop of its band or the one inside that.
    pub fn in_blocks(
        &self,
        form: &Form<'a>,
        depth: Loop<'a>,
        pricer: &mut Pricer<'_>,
    ) -> Option<Variant<'a>> {
        if depth.carried.is_empty() {
            return Some(self.build(&Form { blocked: Some(depth), ..form.clone() }, pricer));
        }
        let mut variant =
            self.finish(form, in_blocks_of_rows(&self.reorder(form), self.cpu)?, pricer);
        variant.changes.push(self.runs_in_blocks(depth));
        Some(variant)
    }

    pub fn source_form(&self) -> Form<'a> {
        Form::new(self.band.clone(), None)
    }

    fn reorder(&self, form: &Form<'a>) -> Function {
        Reorder { rw: Rewriter::new(self.f), nest: self, form }.run()
    }

    /// Jams and prices `function`, whose loops are in order.
    fn finish(&self, form: &Form<'a>, function: Function, pricer: &mut Pricer<'_>) -> Variant<'a> {
        let mut changes = Vec::new();
        if !is_same(&form.order, &self.band) {
            let lines = form.order.iter().map(|l| l.inst.span.line).collect();
            changes.push((self.root.id(), Remark::Interchanged { lines }));
        }
        changes.extend(form.blocked.map(|l| self.runs_in_blocks(l)));
        let mut function = tidied(promote_elements(&function).unwrap_or(function));
        if let Some(Jam { l, rows, edge }) = form.jam {
            function = tidied(jam::jam(&function, edge));
            function = share_partial_sums(&function).map_or(function, tidied);
            function = use_loads_at_once(&function).unwrap_or(function);
            changes.push((l.id(), Remark::Jammed { rows }));
        }
        Variant { form: form.clone(), price: Price::of(&function, pricer), function, changes }
    }

    fn runs_in_blocks(&self, l: Loop<'_>) -> (LoopId, Remark) {
        (l.id(), Remark::Blocked { rows: self.cpu.prefetch_streams })
    }
}

/// Puts a band in order, and marks its loops for the steps that follow.
struct Reorder<'s, 'a> {
    rw: Rewriter<'a>,
    nest: &'s Nest<'a>,
    form: &'s Form<'a>,
}

impl<'a> Rewrite<'a> for Reorder<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let (nest, Form { order, jam, blocked }) = (self.nest, self.form);
        let marked = |l: Loop<'a>| {
            let mut info = LoopInfo { is_independent: nest.is_independent(l), ..*l.info };
            info.directives.jam = jam.filter(|jam| jam.l.counter == l.counter).map(|jam| jam.rows);
            info
        };
        match inst.as_loop() {
            Some(l) if nest.band.first().is_some_and(|root| root.counter == l.counter) => {
                let blocks = blocked
                    .map(|l| blocks_of_rows(&mut self.rw, l, order[order.len() - 2], nest.cpu));
                interchange(self, &nest.band, order, |rw, l| match &blocks {
                    Some((_, piece)) if is_same(blocked.as_slice(), &[l]) => (
                        *piece,
                        LoopInfo { expected_trips: Some(nest.cpu.prefetch_streams), ..marked(l) },
                    ),
                    _ => ([l.start, l.end].map(|bound| rw.get(bound)), marked(l)),
                });
                blocks.into_iter().for_each(|(blocks, _)| blocks.close(&mut self.rw));
                set_finished(&mut self.rw, l);
            }
            Some(l) => self.copy_as(Op::Loop(Box::new(marked(l))), inst),
            None => self.copy(inst),
        }
    }
}
