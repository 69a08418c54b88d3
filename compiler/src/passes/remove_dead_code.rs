//! Aggressive dead code elimination, and dead store elimination.
//!
//! ```text
//! for i in 0..n { s += x[i]; y[i] = 1; y[i] = 2 }
//!     =>   for i in 0..n { y[i] = 2 }     if `s` is unused
//! ```
//!
//! All is dead until a result, a store or a possible error needs it, so cycles of carried values go
//! too, and so do unused results of branches and unused resume state of guards. A store goes if its
//! local array is never read, or if its block stores to the same position again before anything
//! could see it. A loop that might not end stays.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

pub fn run(f: &Function) -> Option<Function> {
    let live = Liveness::of(f);
    live.finds_waste().then(|| Pruner { rw: Rewriter::new(f), live }.run())
}

/// An instruction, and its place in the function.
struct Node<'a> {
    inst: &'a Inst,
    parent: Option<usize>,
    /// Of a `Guard`, its `Speculate`.
    speculation: Option<usize>,
    /// Of a `Speculate`, its `Guard`s.
    guards: Vec<usize>,
    live: bool,
}

struct Liveness<'a> {
    f: &'a Function,
    nodes: Vec<Node<'a>>,
    node_of: Vec<usize>,
    /// The node of which each value is a result or a block's parameter, and its position there.
    owners: Vec<Option<(usize, usize)>>,
    values: Vec<bool>,
    pending: Vec<Value>,
}

impl<'a> Liveness<'a> {
    fn of(f: &'a Function) -> Self {
        let (owners, values) = (vec![None; f.value_count()], vec![false; f.value_count()]);
        let pending = f.body.yields.clone();
        let mut live = Self { f, nodes: Vec::new(), node_of: Vec::new(), owners, values, pending };
        let read =
            f.walk(&f.body).filter_map(|inst| inst.op.reads()).chain(f.passed_arrays()).collect();
        live.survey(&f.body, None, None, &read);
        while let Some(value) = live.pending.pop() {
            if !std::mem::replace(&mut live.values[value.index()], true) {
                live.trace(value);
            }
        }
        live
    }

    /// Makes the nodes of `block`, and marks those that have an effect.
    fn survey(
        &mut self,
        block: &'a Block,
        parent: Option<usize>,
        speculation: Option<usize>,
        read: &FxHashSet<ArrayId>,
    ) {
        let f = self.f;
        let overwritten = overwritten_stores(f, block);
        for &id in &block.insts {
            let (inst, node) = (f.inst(id), self.nodes.len());
            self.nodes.push(Node { inst, parent, speculation, guards: Vec::new(), live: false });
            self.node_of.resize(self.node_of.len().max(id.0 as usize + 1), 0);
            self.node_of[id.0 as usize] = node;
            self.own(&inst.results, node);
            for (position, inner) in inst.blocks.iter().enumerate() {
                self.own(&inner.params, node);
                let is_fast = position == 0 && matches!(inst.op, Op::Speculate);
                self.survey(
                    inner,
                    Some(node),
                    if is_fast { Some(node) } else { speculation },
                    read,
                );
            }
            if let (Op::Guard, Some(speculation)) = (&inst.op, speculation) {
                self.nodes[speculation].guards.push(node);
            }
            let is_seen = |array| {
                read.contains(&array)
                    || f.array(array).is_param()
                    || f.is_excerpt && !f.array(array).is_scratch()
            };
            let stores = inst.op.writes().is_some_and(is_seen) && !overwritten.contains(&id);
            let may_not_end =
                inst.as_loop().is_some_and(|it| f.int_constant(it.end) == Some(i64::MAX.into()));
            if stores || may_not_end || inst.op.may_exit() {
                self.keep(node);
            }
        }
    }

    fn own(&mut self, values: &[Value], node: usize) {
        for (position, value) in values.iter().enumerate() {
            self.owners[value.index()] = Some((node, position));
        }
    }

    /// Marks a node, and the control flow around it.
    fn keep(&mut self, node: usize) {
        let mut next = Some(node);
        while let Some(node) = next.map(|node| &mut self.nodes[node]).filter(|node| !node.live) {
            node.live = true;
            match node.inst.as_loop() {
                Some(it) => self.pending.extend([it.start, it.end, it.step, it.stop]),
                None => self.pending.extend_from_slice(&node.inst.args),
            }
            next = node.parent;
        }
    }

    fn trace(&mut self, value: Value) {
        let Some((node, position)) = self.owners[value.index()] else { return };
        self.keep(node);
        let Node { inst, ref guards, .. } = self.nodes[node];
        let is_result = self.f.def_id(value).is_some();
        match inst.as_loop() {
            Some(_) if position == 0 => {}
            Some(it) => {
                let k = position - 1;
                self.pending.extend([it.initial[k], it.next[k], it.carried[k]]);
            }
            None if is_result => {
                self.pending.extend(inst.blocks.iter().map(|block| block.yields[position]));
            }
            None => {
                let states = guards.iter().map(|&guard| &self.nodes[guard].inst.blocks[0].yields);
                self.pending.extend(states.map(|state| state[position]));
            }
        }
    }

    fn finds_waste(&self) -> bool {
        self.nodes
            .iter()
            .any(|node| !node.live || self.slots(node).iter().any(|&slot| !self.has(slot)))
    }

    /// The values of a node that may go while the node stays.
    fn slots(&self, node: &Node<'a>) -> Vec<Value> {
        let inst = node.inst;
        match inst.op {
            Op::Loop(_) => inst.blocks[0].params[1..].to_vec(),
            Op::If { .. } | Op::Speculate => [&inst.results[..], &inst.blocks[1].params].concat(),
            _ => Vec::new(),
        }
    }

    fn has(&self, value: Value) -> bool {
        self.values[value.index()]
    }

    /// Those of `values` whose counterpart in `slots` is live.
    fn filter(&self, values: &[Value], slots: &[Value]) -> Vec<Value> {
        values.iter().zip(slots).filter(|&(_, &slot)| self.has(slot)).map(|(&v, _)| v).collect()
    }
}

/// The stores of `block` that a later one covers before anything can read them or stop the kernel.
fn overwritten_stores(f: &Function, block: &Block) -> FxHashSet<InstId> {
    let mut overwritten = FxHashSet::default();
    let mut later: FxHashMap<ArrayId, FxHashSet<(Value, Type)>> = FxHashMap::default();
    for &id in block.insts.iter().rev() {
        let inst = f.inst(id);
        if let (&Op::Store(array), &[position, value]) = (&inst.op, inst.args.as_slice()) {
            if !later.entry(array).or_default().insert((position, f.ty(value))) {
                overwritten.insert(id);
            }
        } else if let Some(array) = inst.op.reads() {
            later.remove(&array);
        } else if inst.op.may_exit() || !inst.blocks.is_empty() {
            later.clear();
        }
    }
    overwritten
}

struct Pruner<'a> {
    rw: Rewriter<'a>,
    live: Liveness<'a>,
}

impl<'a> Pruner<'a> {
    fn run(&mut self) -> Function {
        let (f, body) = (self.rw.source, &self.rw.source.body);
        let params = self.rw.b.open_like(f, &body.params);
        self.rw.set_all(&body.params, &params);
        let body = self.fill(body, &body.yields);
        self.rw.finish(body)
    }

    fn plain_block(&mut self, block: &'a Block, params: &[Value], yields: &[Value]) -> Block {
        let types: Vec<Type> = params.iter().map(|&param| self.rw.source.ty(param)).collect();
        let new_params = self.rw.b.open(&types);
        self.rw.set_all(params, &new_params);
        self.fill(block, yields)
    }

    /// Copies the live instructions of `block` into the open one, and closes that.
    fn fill(&mut self, block: &'a Block, yields: &[Value]) -> Block {
        for id in &block.insts {
            let node = self.live.node_of[id.0 as usize];
            match self.live.nodes[node] {
                Node { live: false, .. } => {}
                Node { inst, .. } if inst.blocks.is_empty() => self.rw.copy(inst),
                _ => self.control(node),
            }
        }
        let yields = self.rw.get_all(yields);
        self.rw.b.close(yields)
    }

    fn control(&mut self, node: usize) {
        let Node { inst, speculation, .. } = self.live.nodes[node];
        let (args, blocks, results);
        if let Some(it) = inst.as_loop() {
            let kept =
                |first: &[Value], rest| [first, &self.live.filter(rest, it.carried)].concat();
            let (params, yields) = (kept(&[it.counter], it.carried), kept(&[it.stop], it.next));
            results = kept(&inst.results[..1], &inst.results[1..]);
            args = self.rw.get_all(&kept(&[it.start, it.end, it.step], it.initial));
            let new_params = self.rw.b.open_loop(&args);
            self.rw.set_all(&params, &new_params);
            blocks = vec![self.fill(it.body, &yields)];
        } else {
            let slots = match (&inst.op, speculation) {
                (Op::Guard, Some(node)) => &self.live.nodes[node].inst.blocks[1].params,
                _ => &inst.results,
            };
            args = self.rw.get_all(&inst.args);
            results = self.live.filter(&inst.results, &inst.results);
            let pruned = inst.blocks.iter().map(|block| {
                let params = self.live.filter(&block.params, &block.params);
                self.plain_block(block, &params, &self.live.filter(&block.yields, slots))
            });
            blocks = pruned.collect();
        }
        let new_results = self.rw.control_like(inst, &args, blocks);
        self.rw.set_all(&results, &new_results);
    }
}
