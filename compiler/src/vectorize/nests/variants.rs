//! The forms that one isolated nest may take, and what each costs.

use dslc_dsl::Unroll;

use super::band::{band, interchange};
use super::jam::{self, Edge};
use super::pack::pack;
use super::tidied;
use crate::analysis::dependence::Accesses;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::{Function, Inst, Loop, LoopInfo, Op, Rewrite, Rewriter, Span, Value};
use crate::legalize::Pricer;
use crate::report::Reason;
use crate::vectorize::decide::Decisions;
use crate::vectorize::isolate::the_loop;
use crate::vectorize::legality::parts;
use crate::vectorize::prepare::promote_elements;

/// A variant must beat the simpler ones before it by this much.
const MARGIN: f32 = 0.9;
/// The cost model sees what a panel costs to fill, but not the cache misses that it saves.
const PACKED: f32 = 0.8;
/// The most operations that the planner's own jamming makes of a nest.
const JAMMED_SIZE: usize = 400;
/// The most that a pragma may ask for.
const MAX_JAMMED_SIZE: usize = 100_000;
/// The rows of a register tile. With the vectors that then fit, this loads least for each product.
const TILE_ROWS: u32 = 6;

#[derive(Clone, Debug)]
pub struct Variant {
    pub function: Function,
    pub cycles: f32,
    /// What was done to which loop.
    pub changes: Vec<(Span, String)>,
}

#[derive(Clone, Copy)]
struct Jam<'a> {
    l: Loop<'a>,
    rows: u32,
    edge: Edge,
}

pub struct Search<'a, 'p, 't> {
    f: &'a Function,
    root: Loop<'a>,
    band: Vec<Loop<'a>>,
    accesses: Accesses<'a>,
    /// The counters of the loops whose iterations are independent, given `conditions`.
    independent: Vec<Value>,
    pub conditions: Vec<Polynomial>,
    pricer: &'p mut Pricer<'t>,
}

pub fn cycles(f: &Function, pricer: &mut Pricer<'_>) -> f32 {
    let decisions = Decisions::new(f, pricer);
    let loops = f.insts(&f.body).flat_map(|inst| {
        if inst.as_loop().is_some() { vec![inst] } else { parts(f, inst).collect() }
    });
    let mut loops: Vec<Loop<'_>> = loops
        .filter_map(Inst::as_loop)
        .filter(|l| decisions.by_loop.contains_key(&l.counter))
        .collect();
    loops.dedup_by(|later, earlier| f.is_inside(later.counter, earlier.body));
    loops.into_iter().map(|l| decisions.cycles(l).unwrap_or(f32::INFINITY)).sum()
}

impl<'a, 'p, 't> Search<'a, 'p, 't> {
    pub fn new(
        f: &'a Function,
        polynomials: &'a Polynomials<'a>,
        pricer: &'p mut Pricer<'t>,
    ) -> Self {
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
        Self { f, root, band: band(f, root), accesses, independent, conditions, pricer }
    }

    fn size(&self) -> usize {
        self.f.walk(self.root.body).count()
    }

    /// The nest with its outermost loop jammed as a pragma asks.
    pub fn as_asked(&mut self, asked: Unroll) -> Result<Variant, Reason> {
        let (f, l) = (self.f, self.root);
        let trips = f
            .range(l.end)
            .minus(f.range(l.start))
            .single()
            .and_then(|trips| u32::try_from(trips).ok());
        let rows = match asked {
            Unroll::Count(rows) => rows,
            Unroll::Full => trips.ok_or_else(|| {
                Reason::new(l.inst.span, "the number of iterations is not a constant")
            })?,
            _ => 4,
        };
        if rows as usize * self.size() > MAX_JAMMED_SIZE {
            return Err(Reason::new(
                l.inst.span,
                format!("the body would have more than the limit of {MAX_JAMMED_SIZE} operations"),
            ));
        }
        jam::obstacle(f, l, Edge::Separate).map_or(Ok(()), Err)?;
        self.accesses.independent(l).map_err(|reason| Reason { help: None, ..reason })?;
        let variant =
            self.variant(&self.band.clone(), Some(Jam { l, rows, edge: Edge::Separate }), None);
        Ok(variant.expect("only packing can fail"))
    }

    /// The cheapest form, if it is not the source's.
    pub fn best(&mut self, may_jam: bool) -> Option<Variant> {
        let band = self.band.clone();
        let mut best = self.variant(&band, None, None)?;
        let mut consider = |variant: Option<Variant>| {
            if let Some(better) = variant.filter(|variant| variant.cycles < best.cycles * MARGIN) {
                best = better;
            }
        };
        let (free, serial): (Vec<Loop<'a>>, Vec<Loop<'a>>) =
            band.iter().partition(|l| self.independent.contains(&l.counter));
        let except = |taken: &[Loop<'a>]| -> Vec<Loop<'a>> {
            free.iter()
                .filter(|l| taken.iter().all(|other| other.counter != l.counter))
                .copied()
                .collect()
        };

        // Any independent loop may go inside all the others, or just outside the serial ones.
        for &columns in free.iter().filter(|_| band.len() > 1) {
            let mut orders = vec![[except(&[columns]), vec![columns], serial.clone()].concat()];
            orders.extend(
                (!serial.is_empty())
                    .then(|| [except(&[columns]), serial.clone(), vec![columns]].concat()),
            );
            for order in orders.iter().filter(|order| !is_same(order, &band)) {
                consider(self.variant(order, None, None));
            }
        }
        if !may_jam {
            return Some(best).filter(|best| !best.changes.is_empty());
        }
        for jam in self.jams(self.root) {
            consider(self.variant(&band, Some(jam), None));
        }
        let has_depth = !serial.is_empty()
            || band
                .last()
                .is_some_and(|l| self.f.walk(l.body).any(|inst| inst.as_loop().is_some()));
        let vectors = (self.pricer.target.vector_registers - 2) / (TILE_ROWS + 1);
        for &columns in &free {
            for rows in except(&[columns]).into_iter().rev().take(2) {
                let others = except(&[columns, rows]);
                let across = [others.clone(), vec![rows, columns], serial.clone()].concat();
                let is_new = !is_same(&[rows], &[self.root]) || !is_same(&across, &band);
                for jam in self.jams(rows).into_iter().filter(|_| is_new) {
                    consider(self.variant(&across, Some(jam), None));
                }
                let tile = Jam { l: rows, rows: TILE_ROWS, edge: Edge::Repeated };
                if has_depth && self.allows(tile) {
                    let down = [others.clone(), vec![columns, rows], serial.clone()].concat();
                    let packed = self.variant(&down, Some(tile), Some((others.len(), vectors)));
                    consider(packed.or_else(|| self.variant(&down, Some(tile), None)));
                }
            }
        }
        Some(best).filter(|best| !best.changes.is_empty())
    }

    fn allows(&self, Jam { l, rows, edge }: Jam<'a>) -> bool {
        let most = self.f.range(l.end).minus(self.f.range(l.start)).high;
        self.independent.contains(&l.counter)
            && l.info.hints == Default::default()
            && most >= rows.into()
            && rows as usize * self.size() <= JAMMED_SIZE
            && jam::obstacle(self.f, l, edge).is_none()
    }

    /// The ways of jamming `l` that are worth a price.
    fn jams(&self, l: Loop<'a>) -> Vec<Jam<'a>> {
        let mut jams = Vec::new();
        let step = |position: &Polynomial| position.linear_in(l.counter).map(|(slope, _)| slope);
        let loads = || self.accesses.all.iter().filter(|access| !access.writes).take(64);
        // A stencil: the next row loads what this one does.
        let is_shared = |a: &Polynomial| {
            step(a).is_some_and(|step| {
                step.as_constant() != Some(0) && loads().any(|b| b.position == a + &step)
            })
        };
        if loads().any(|load| is_shared(&load.position)) {
            jams.push(Jam { l, rows: 2, edge: Edge::Separate });
        }
        // A transposition: the rows' stores together are vectors.
        let mut stores = self
            .accesses
            .all
            .iter()
            .filter(|access| access.writes && access.inner.len() + 1 == self.band.len());
        if let Some(store) = stores.find(|store| {
            self.band.len() > 1 && step(&store.position) == Some(Polynomial::constant(1))
        }) {
            let rows =
                (self.pricer.target.register_bits / self.f.array(store.array).elem.bits()).min(16);
            let is_innermost = self
                .f
                .walk(self.band[self.band.len() - 1].body)
                .all(|inst| inst.as_loop().is_none());
            jams.extend((is_innermost && !self.pricer.target.scalable).then_some(Jam {
                l,
                rows,
                edge: Edge::Separate,
            }));
        }
        // Rows that share a load, or whose chains can wait together.
        let shares_load = loads().any(|load| {
            !load.position.mentions(l.counter) && !self.accesses.is_invariant(&load.position)
        });
        if shares_load
            || self
                .f
                .walk(self.root.body)
                .filter_map(Inst::as_loop)
                .any(|inner| !inner.carried.is_empty())
        {
            let edge = if l.carried.is_empty() { Edge::Repeated } else { Edge::Separate };
            jams.extend([2, 4].map(|rows| Jam { l, rows, edge }));
        }
        jams.retain(|&jam| self.allows(jam));
        jams
    }

    fn variant(
        &mut self,
        order: &[Loop<'a>],
        jam: Option<Jam<'a>>,
        packing: Option<(usize, u32)>,
    ) -> Option<Variant> {
        let mut changes = Vec::new();
        let mut function = Reorder {
            rw: Rewriter::new(self.f),
            band: &self.band,
            order,
            independent: &self.independent,
            jam,
        }
        .run();
        if !is_same(order, &self.band) {
            let lines: Vec<String> = order.iter().map(|l| l.inst.span.line.to_string()).collect();
            changes.push((
                self.root.inst.span,
                format!(
                    "the nest is interchanged: its loops run in the order of lines {}",
                    lines.join(", ")
                ),
            ));
        }
        if let Some((outside, vectors)) = packing {
            function = pack(&function, outside, vectors, self.pricer.target)?;
            changes.push((
                order[outside].inst.span,
                "it is cut into tiles, whose operands are copied into panels that fit the cache"
                    .to_owned(),
            ));
        }
        function = promote_elements(&function).unwrap_or(function);
        if let Some(Jam { l, rows, edge }) = jam {
            function = jam::jam(&tidied(function), edge);
            changes.push((
                l.inst.span,
                format!("it is unrolled and jammed: {rows} iterations share the loops inside it"),
            ));
        }
        let function = tidied(function);
        let discount = if packing.is_some() { PACKED } else { 1.0 };
        Some(Variant { cycles: discount * cycles(&function, self.pricer), function, changes })
    }
}

fn is_same(a: &[Loop<'_>], b: &[Loop<'_>]) -> bool {
    a.iter().map(|l| l.counter).eq(b.iter().map(|l| l.counter))
}

/// Puts a band in order, and marks its loops for the steps that follow.
struct Reorder<'s, 'a> {
    rw: Rewriter<'a>,
    band: &'s [Loop<'a>],
    order: &'s [Loop<'a>],
    independent: &'s [Value],
    jam: Option<Jam<'a>>,
}

impl<'a> Rewrite<'a> for Reorder<'_, 'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let (independent, jam) = (self.independent, self.jam);
        let marked = |l: Loop<'a>| {
            let mut info = LoopInfo { is_independent: independent.contains(&l.counter), ..*l.info };
            info.hints.unroll_and_jam =
                jam.filter(|jam| jam.l.counter == l.counter).map(|jam| Unroll::Count(jam.rows));
            info
        };
        match inst.as_loop() {
            Some(l) if self.band.first().is_some_and(|root| root.counter == l.counter) => {
                interchange(self, self.band, self.order, marked);
            }
            Some(l) => self.copy_as(Op::Loop(Box::new(marked(l))), inst),
            None => self.copy(inst),
        }
    }
}
