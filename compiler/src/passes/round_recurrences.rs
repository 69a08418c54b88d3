//! Recurrence analysis for floats: finds the running values that only look like reductions, because
//! they pass through a name or through parentheses, and so are rounded, between two iterations.
//!
//! ```text
//! s = (s) + a[i]    =>    s = ((s) + a[i])
//! ```
//!
//! The vectorizer may regroup an update whose result has only a [`Fence::Update`]. Here each such
//! fence becomes as strong as the strongest on its dependence cycle, before simplification drops the
//! fences that stand around no arithmetic. A cycle through memory is seen only where the load and the
//! store have the same subscript.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::support::conditions::arms;
use crate::analysis::components::strongly_connected;
use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::*;

pub fn run(f: &Function) -> Option<Function> {
    let (polynomials, fences, rounding, rounded) = Default::default();
    let mut found = Findings { f, polynomials, fences, rounding, rounded, around: Vec::new() };
    found.block(&f.body, &mut Flow::default());
    let Findings { fences, rounding, .. } = found;
    (!fences.is_empty() || !rounding.is_empty())
        .then(|| Strengthen { rw: Rewriter::new(f), fences, rounding }.run())
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    Value(Value),
    Element(ArrayId, Polynomial),
}

/// How floats flow through one loop, in which each inner loop only passes on what it carries.
#[derive(Default)]
struct Flow {
    numbers: FxHashMap<Node, usize>,
    nodes: Vec<Node>,
    sources: Vec<Vec<usize>>,
}

impl Flow {
    fn number(&mut self, node: Node) -> usize {
        *self.numbers.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.sources.push(Vec::new());
            self.nodes.len() - 1
        })
    }

    fn add(&mut self, from: Node, to: Node) {
        let (from, to) = (self.number(from), self.number(to));
        self.sources[to].push(from);
    }
}

struct Findings<'a> {
    f: &'a Function,
    polynomials: OnceCell<Polynomials<'a>>,
    /// The new kind of each fence that changes, by its result.
    fences: FxHashMap<Value, Fence>,
    /// The counters of the loops that round what their inner loops accumulate.
    rounding: FxHashSet<Value>,
    /// The results of those loops that were so rounded. A loop around that carries one rounds too.
    rounded: FxHashSet<Value>,
    /// The counters of the enclosing loops.
    around: Vec<Value>,
}

impl<'a> Findings<'a> {
    fn block(&mut self, block: &'a Block, flow: &mut Flow) {
        let f = self.f;
        for inst in f.insts(block) {
            match inst.as_loop() {
                Some(l) => dslc_dsl::limits::with_stack(|| self.nest(l)),
                None => inst.blocks.iter().for_each(|inner| self.block(inner, flow)),
            }
            if self.around.is_empty() {
                continue;
            }
            match inst.op {
                Op::Load(array)
                    if f.array(array).is_mutable() && f.array(array).elem.is_float() =>
                {
                    flow.add(self.element(array, inst), Node::Value(inst.result()));
                }
                Op::Store(array) if f.array(array).elem.is_float() => {
                    flow.add(Node::Value(inst.args[1]), self.element(array, inst));
                }
                _ => {}
            }
            let floats = inst.results.iter().enumerate().filter(|(_, it)| f.elem(**it).is_float());
            for (k, &result) in floats {
                let sources = match (inst.as_loop(), arms(f, result)) {
                    (Some(inner), _) => vec![inner.initial[k - 1]],
                    (_, Some((_, arms))) => arms.to_vec(),
                    _ => inst.args.clone(),
                };
                sources
                    .into_iter()
                    .for_each(|from| flow.add(Node::Value(from), Node::Value(result)));
            }
        }
    }

    fn element(&self, array: ArrayId, access: &Inst) -> Node {
        let polynomials = self.polynomials.get_or_init(|| Polynomials::new(self.f));
        Node::Element(array, polynomials.of(access.args[0]))
    }

    fn nest(&mut self, l: Loop<'a>) {
        let (f, mut flow) = (self.f, Flow::default());
        self.around.push(l.counter);
        self.block(l.body, &mut flow);
        for (&next, &carried) in l.next.iter().zip(l.carried) {
            flow.add(Node::Value(next), Node::Value(carried));
        }
        for cycle in strongly_connected(&flow.sources).iter().filter(|nodes| nodes.len() > 1) {
            let nodes = || cycle.iter().map(|&number| &flow.nodes[number]);
            let insts = || {
                nodes()
                    .filter_map(|node| if let Node::Value(it) = node { f.def(*it) } else { None })
            };
            let fences = || {
                insts().filter_map(|inst| match inst.op {
                    Op::Fence(kind) => Some((inst.result(), kind)),
                    _ => None,
                })
            };
            let strongest = fences().map(|(_, kind)| kind).max().filter(|&it| it > Fence::Update);
            let is_rounded =
                |node: &Node| matches!(node, Node::Value(it) if self.rounded.contains(it));
            if strongest.is_none() && !nodes().any(is_rounded) {
                continue;
            }
            if let Some(strongest) = strongest {
                let weaker = fences().filter(|&(_, kind)| kind < strongest);
                self.fences.extend(weaker.map(|(result, _)| (result, strongest)));
            }
            if insts().any(|inst| inst.as_loop().is_some()) {
                self.rounding.insert(l.counter);
                let members: FxHashSet<&Node> = nodes().collect();
                let slots = l.carried.iter().zip(&l.inst.results[1..]);
                let own = slots.filter(|&(&carried, _)| members.contains(&Node::Value(carried)));
                self.rounded.extend(own.map(|(_, &result)| result));
            }
            // An element is an accumulator of each loop that its position does not change in.
            for node in nodes() {
                let Node::Element(_, position) = node else { continue };
                let is_nest = f.insts(l.body).any(|inst| inst.as_loop().is_some());
                let fixed = self.around.iter().filter(|&&it| is_nest && !position.mentions(it));
                self.rounding.extend(fixed);
            }
        }
        self.around.pop();
    }
}

struct Strengthen<'a> {
    rw: Rewriter<'a>,
    fences: FxHashMap<Value, Fence>,
    rounding: FxHashSet<Value>,
}

impl<'a> Rewrite<'a> for Strengthen<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let op = match (inst.as_loop(), inst.results.first().and_then(|it| self.fences.get(it))) {
            (Some(l), _) if self.rounding.contains(&l.counter) => {
                Op::Loop(Box::new(LoopInfo { rounds_accumulator: true, ..*l.info }))
            }
            (_, Some(&kind)) => Op::Fence(kind),
            _ => inst.op.clone(),
        };
        self.copy_as(op, inst);
    }
}
