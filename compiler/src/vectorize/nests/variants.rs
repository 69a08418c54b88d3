//! Builds one form of an isolated nest.

use dslc_dsl::Unroll;

use super::band::{band, interchange, set_finished};
use super::blocks::{BLOCK_DEPTH, blocks_of_rows, in_blocks_of_rows};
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
use crate::ir::{Function, Inst, Loop, LoopInfo, Op, Rewrite, Rewriter, Span, Value};
use crate::legalize::Pricer;

use crate::vectorize::isolate::the_loop;
use crate::vectorize::legality::parts;
use crate::vectorize::prepare::promote_elements;

/// What is known of an isolated nest.
pub struct Nest<'a> {
    pub f: &'a Function,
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
    pub changes: Vec<(Span, String)>,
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
    pub fn new(f: &'a Function, polynomials: &'a Polynomials<'a>) -> Self {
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
        Self { f, root, band: band(f, root), accesses, independent, conditions }
    }

    pub fn is_independent(&self, l: Loop<'_>) -> bool {
        self.independent.contains(&l.counter)
    }

    pub fn loops(&self) -> impl Iterator<Item = Loop<'a>> {
        parts(self.f, self.root.inst).filter_map(Inst::as_loop)
    }

    /// The source's loop at `span`, if its bounds are known before the nest.
    pub fn fixed_loop(&self, span: Span) -> Option<Loop<'a>> {
        let is_fixed = |bound: Value| !self.f.is_inside(bound, self.root.body);
        self.loops().find(|l| l.inst.span == span && is_fixed(l.start) && is_fixed(l.end))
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
        let text = "unless the nest is small, it is cut into tiles, whose operands are copied into \
                    panels that fit the cache";
        variant.changes.push((columns.inst.span, text.to_owned()));
        Some((variant, Operand { rows, extents: [columns, depth], element_bytes, is_consecutive }))
    }

    /// Like [`Self::build`], without the short inner loops, if there are any.
    pub fn unroll(&self, form: &Form<'a>, pricer: &mut Pricer<'_>) -> Option<Variant<'a>> {
        let ordered = self.reorder(form);
        let (function, spans) = unroll_records(&ordered, the_loop(&ordered))?;
        let mut variant = self.finish(form, function, pricer);
        let text = "it is fully unrolled, so that the lanes go along a loop around it";
        variant.changes.extend(spans.into_iter().map(|span| (span, text.to_owned())));
        Some(variant)
    }

    /// The source's form, with each sum over a constant patch made by one loop.
    pub fn fold(&self, pricer: &mut Pricer<'_>) -> Option<Variant<'a>> {
        let form = self.source_form();
        let (function, spans) = fold_sums(&self.reorder(&form), pricer.target)?;
        let mut variant = self.finish(&form, function, pricer);
        let text = "it is fully unrolled inside the loop that it held";
        variant.changes.extend(spans.into_iter().map(|span| (span, text.to_owned())));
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
            self.finish(form, in_blocks_of_rows(&self.reorder(form), pricer.target)?, pricer);
        variant.changes.push(runs_in_blocks(depth));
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
            let lines: Vec<_> = form.order.iter().map(|l| l.inst.span.line.to_string()).collect();
            let lines = lines.join(", ");
            let text =
                format!("the nest is interchanged: its loops run in the order of lines {lines}");
            changes.push((self.root.inst.span, text));
        }
        changes.extend(form.blocked.map(runs_in_blocks));
        let mut function = tidied(promote_elements(&function).unwrap_or(function));
        if let Some(Jam { l, rows, edge }) = form.jam {
            function = tidied(jam::jam(&function, edge));
            function = share_partial_sums(&function).map_or(function, tidied);
            function = use_loads_at_once(&function).unwrap_or(function);
            let text =
                format!("it is unrolled and jammed: {rows} iterations share the loops inside it");
            changes.push((l.inst.span, text));
        }
        Variant { form: form.clone(), price: Price::of(&function, pricer), function, changes }
    }
}

fn runs_in_blocks(l: Loop<'_>) -> (Span, String) {
    (l.inst.span, format!("unless the nest is small, it runs in blocks of {BLOCK_DEPTH} or more"))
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
            info.hints.unroll_and_jam =
                jam.filter(|jam| jam.l.counter == l.counter).map(|jam| Unroll::Count(jam.rows));
            info
        };
        match inst.as_loop() {
            Some(l) if nest.band.first().is_some_and(|root| root.counter == l.counter) => {
                let blocks =
                    blocked.map(|l| blocks_of_rows(&mut self.rw, l, order[order.len() - 2]));
                interchange(self, &nest.band, order, |rw, l| match &blocks {
                    Some((_, piece)) if is_same(blocked.as_slice(), &[l]) => {
                        (*piece, LoopInfo { expected_trips: Some(BLOCK_DEPTH), ..marked(l) })
                    }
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
