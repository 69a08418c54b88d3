//! Straight-line code as a graph, by symbolic execution: constant loops are unrolled, small
//! branches become selects, and a load of what was stored gives the stored value.
//!
//! So every load of a trace reads memory as it was on entry, and every store is the last to its
//! element. That holds within one [`Stream`]; `dependences` says when it holds between them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::analysis::polynomial::{Polynomial, Polynomials};
use crate::ir::*;

/// The most iterations of a loop that is unrolled, and the most instructions that are executed.
const MOST_TRIPS: i128 = 64;
const MOST_STEPS: usize = 12_000;
/// Offsets and strides up to this size can be added and multiplied by a lane's number.
const FARTHEST: i64 = 1 << 40;

/// The slope of an affine node is worked out as a tree, whose size this bounds.
const DEEPEST_AFFINE: u32 = 6;

/// The number of a node. Operands have lower ones than their users.
pub type Id = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(Number),
    /// A value from before the traced code.
    Outer(Value),
    Counter,
    Carried(usize),
    Load {
        stream: usize,
        offset: i64,
    },
    Op(Op),
}

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub args: Vec<Id>,
    pub elem: Scalar,
    pub flags: FpFlags,
    pub span: Span,
    /// More than that of any operand. The iterations of an unrolled loop all count from one depth, so
    /// that their nodes can share packs however their operands were computed.
    pub depth: u32,
    /// The earliest load that it is computed from.
    pub first_load: Option<Id>,
    /// It may differ between iterations.
    pub varies: bool,
    /// It is the counter times an integer, plus another, both made of values from before the loop.
    pub is_affine: bool,
}

impl Node {
    pub fn commutes(&self) -> bool {
        self.op().is_some_and(|op| commutes(op, self.elem))
    }

    pub fn op(&self) -> Option<&Op> {
        if let Kind::Op(op) = &self.kind { Some(op) } else { None }
    }
}

/// Whether the first two operands may trade places.
pub fn commutes(op: &Op, elem: Scalar) -> bool {
    op.may_swap(elem) || *op == Op::MulAdd
}

/// The accesses to one array whose positions differ by constants.
#[derive(Debug)]
pub struct Stream {
    pub array: ArrayId,
    /// The position of offset 0. Its atoms are the numbers of nodes.
    pub base: Polynomial,
    /// How far it moves with each iteration, if that is a constant.
    pub stride: Option<i64>,
    pub loads: BTreeMap<i64, Id>,
    pub stores: BTreeMap<i64, Id>,
    /// When the source last loads from it, and when it first and last stores.
    pub last_load: usize,
    pub store_times: Option<[usize; 2]>,
    /// The source loads it only before the traced loop.
    pub is_from_before: bool,
}

#[derive(Debug, Default)]
pub struct Trace {
    pub nodes: Vec<Node>,
    pub streams: Vec<Stream>,
    /// The node of each value that a loop carries.
    pub carried: Vec<Id>,
    /// What a loop carries on, or the results of a region's instructions.
    pub results: Vec<Id>,
    /// Whether anything uses each of those.
    pub is_used: Vec<bool>,
    /// Affine nodes that are taken not to be negative, so that their quotients are shifts.
    pub dividends: Vec<Id>,
    /// The loops that were unrolled.
    pub unrolled: Vec<(LoopId, Span)>,
    /// Float sums may not be regrouped across the runs of those loops.
    pub rounds_accumulator: bool,
    /// The depth that new operations count from.
    floor: u32,
    known: FxHashMap<(Kind, Vec<Id>, Scalar, FpFlags), Id>,
}

impl Trace {
    /// One iteration of `l`, in which an invariant may be `assumed` to have a certain value. If it
    /// `is_outermost`, invariants that were loaded one by one, such as a matrix, are loaded again as vectors.
    pub fn of_loop(
        f: &Function,
        polynomials: &Polynomials<'_>,
        l: Loop<'_>,
        assumed: Option<(Value, i64)>,
        is_outermost: bool,
    ) -> Option<Self> {
        let insts: Vec<&Inst> = f.insts(l.body).collect();
        let mut tracer = Tracer::new(f, polynomials, &insts);
        if let Some((value, number)) = assumed {
            let node = tracer.trace.constant(Number::int(Scalar::I64, number.into()));
            tracer.nodes.insert(value, node);
        }
        let counter = tracer.trace.leaf(Kind::Counter, Scalar::I64, true);
        (tracer.counter, tracer.reloads_invariants) = (Some(counter), is_outermost);
        tracer.nodes.insert(l.counter, counter);
        for (slot, &carried) in l.carried.iter().enumerate() {
            let node = tracer.trace.leaf(Kind::Carried(slot), f.elem(carried), true);
            tracer.nodes.insert(carried, node);
            tracer.trace.carried.push(node);
        }
        tracer.trace.rounds_accumulator = l.info.rounds_accumulator;
        tracer.run(&insts, l.next, vec![true; l.next.len()])
    }

    /// Consecutive instructions of one block. `uses` counts the uses of each value of `f`.
    pub fn of_region(
        f: &Function,
        polynomials: &Polynomials<'_>,
        insts: &[&Inst],
        uses: &[u32],
    ) -> Option<Self> {
        let mut own_uses = FxHashMap::<Value, u32>::default();
        for value in with_inner(f, insts).flat_map(Inst::uses) {
            *own_uses.entry(value).or_default() += 1;
        }
        let results = results_of(insts);
        let is_used =
            |value: &Value| uses[value.index()] > own_uses.get(value).copied().unwrap_or(0);
        Tracer::new(f, polynomials, insts).run(
            insts,
            &results,
            results.iter().map(is_used).collect(),
        )
    }

    fn intern(&mut self, node: Node) -> Id {
        let key = (node.kind.clone(), node.args.clone(), node.elem, node.flags);
        *self.known.entry(key).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    fn leaf(&mut self, kind: Kind, elem: Scalar, varies: bool) -> Id {
        let (args, flags, span) = (Vec::new(), FpFlags::empty(), Span::default());
        let is_affine =
            elem.is_int() && matches!(kind, Kind::Constant(_) | Kind::Outer(_) | Kind::Counter);
        let first_load = matches!(kind, Kind::Load { .. }).then_some(self.nodes.len());
        self.intern(Node { kind, args, elem, flags, span, depth: 0, first_load, varies, is_affine })
    }

    pub fn constant(&mut self, number: Number) -> Id {
        self.leaf(Kind::Constant(number), number.ty(), false)
    }

    /// The node of a number that [`Self::constant`] has been given.
    pub fn known_constant(&self, number: Number) -> Id {
        self.known[&(Kind::Constant(number), Vec::new(), number.ty(), FpFlags::empty())]
    }

    pub fn number(&self, id: Id) -> Option<Number> {
        if let Kind::Constant(number) = self.nodes[id].kind { Some(number) } else { None }
    }

    pub fn operation(
        &mut self,
        op: Op,
        mut args: Vec<Id>,
        elem: Scalar,
        flags: FpFlags,
        span: Span,
    ) -> Id {
        if commutes(&op, elem) {
            // The order of execution is the same in each copy of a loop's body.
            args[..2].sort_by_key(|&arg| (self.number(arg).is_some(), arg));
        }
        let numbers: Option<Vec<Number>> = args.iter().map(|&arg| self.number(arg)).collect();
        match (&op, numbers, self.number(args[0])) {
            (Op::RecipEstimate | Op::RsqrtEstimate, ..) => {}
            (_, Some(numbers), _) => return self.constant(eval::lane(&op, &numbers, elem)),
            (Op::Add, ..)
                if elem.is_int() && self.number(args[1]).is_some_and(|it| it.bits() == 0) =>
            {
                return args[0];
            }
            (Op::Sub, ..) => {
                if let Some(mask) = self.low_bits(args[0], args[1]) {
                    let mask = self.constant(Number::int(elem, mask));
                    return self.operation(Op::And, vec![args[0], mask], elem, flags, span);
                }
            }
            (Op::Select, _, Some(condition)) => {
                return args[if condition.is_true() { 1 } else { 2 }];
            }
            _ => {}
        }
        let depth = 1 + args.iter().map(|&arg| self.nodes[arg].depth).max().unwrap_or(0);
        let varies = args.iter().any(|&arg| self.nodes[arg].varies);
        let operands = || args.iter().map(|&arg| &self.nodes[arg]);
        let is_affine = elem.is_int()
            && depth <= DEEPEST_AFFINE
            && operands().all(|arg| arg.is_affine)
            && match op {
                Op::Add | Op::Sub => true,
                Op::Mul => !operands().all(|arg| arg.varies),
                Op::Convert => operands().all(|arg| arg.elem.bits() >= elem.bits()),
                _ => false,
            };
        let depth = if is_affine { depth } else { depth.max(self.floor + 1) };
        let first_load = operands().filter_map(|arg| arg.first_load).min();
        self.intern(Node {
            kind: Kind::Op(op),
            args,
            elem,
            flags,
            span,
            depth,
            first_load,
            varies,
            is_affine,
        })
    }

    /// The mask that `whole - rounded` applies to `whole`, if that is `x - (x >> k) * 2^k` for an `i64`,
    /// in any type. It is what remains of `x % 2^k` once the sign is known.
    fn low_bits(&self, whole: Id, rounded: Id) -> Option<i128> {
        let operands = |id: Id, op: Op| {
            (self.nodes[id].op() == Some(&op)).then_some(self.nodes[id].args.as_slice())
        };
        let unconverted = |id: Id| operands(id, Op::Convert).map_or(id, |args| args[0]);
        let &[quotient, factor] =
            operands(rounded, Op::Mul).filter(|_| self.nodes[whole].elem.is_int())?
        else {
            return None;
        };
        let &[x, shift] = operands(unconverted(quotient), Op::Shr)? else { return None };
        let (factor, shift) = (self.number(factor)?.as_int(), self.number(shift)?.as_int());
        let is_rest = x == unconverted(whole)
            && self.nodes[x].elem == Scalar::I64
            && (0..63).contains(&shift)
            && factor == 1 << shift;
        is_rest.then(|| factor - 1)
    }

    /// How often each node is used, by the stores and results or by what they need.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut uses = vec![0; self.nodes.len()];
        let results = self.results.iter().zip(&self.is_used).filter(|(_, is_used)| **is_used);
        let stored = self.streams.iter().flat_map(|stream| stream.stores.values());
        let atoms = self.streams.iter().flat_map(|stream| stream.base.atoms().map(Value::index));
        results.map(|(id, _)| id).chain(stored).copied().chain(atoms).for_each(|id| uses[id] += 1);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if uses[id] > 0 {
                node.args.iter().for_each(|&arg| uses[arg] += 1);
            }
        }
        uses
    }

    pub fn outer_values(&self) -> Vec<Value> {
        let outer =
            |node: &Node| if let Kind::Outer(value) = node.kind { Some(value) } else { None };
        self.nodes.iter().filter_map(outer).collect()
    }
}

/// `insts` and the instructions inside them.
pub fn with_inner<'f>(f: &'f Function, insts: &[&'f Inst]) -> impl Iterator<Item = &'f Inst> {
    insts.iter().flat_map(|&inst| {
        std::iter::once(inst).chain(inst.blocks.iter().flat_map(|block| f.walk(block)))
    })
}

pub fn results_of(insts: &[&Inst]) -> Vec<Value> {
    insts.iter().flat_map(|inst| &inst.results).copied().collect()
}

/// Whether a trace can hold `inst`, as far as that shows without running it.
pub fn is_traceable(f: &Function, inst: &Inst) -> bool {
    match (&inst.op, inst.as_loop()) {
        (_, Some(l)) => {
            let most_trips = f.range(l.end).high - f.range(l.start).low;
            is_plain(f, l)
                && most_trips <= MOST_TRIPS
                && f.insts(l.body).all(|inner| is_traceable(f, inner))
        }
        (&(Op::Load(array) | Op::Store(array)), _) => {
            // The gaps in scratch memory may not be read.
            f.array(array).elem != Scalar::Bool
                && !matches!(f.array(array).storage, Storage::Scratch { .. })
        }
        (Op::If { rare: false }, _) => {
            let is_pure = |inner: &Inst| inner.op.is_lanewise() || inner.op == inst.op;
            inst.blocks.iter().all(|block| f.walk(block).all(is_pure))
        }
        (op, _) => op.is_lanewise(),
    }
}

/// Whether a pragma does more than keep the iterations of `l` from being jammed.
pub fn has_pragmas(l: Loop<'_>) -> bool {
    let hints = l.info.pragmas;
    let unroll_and_jam = hints.unroll_and_jam.filter(|&asked| asked != dslc_dsl::Unroll::Disable);
    LoopHints { unroll_and_jam, span: Span::default(), ..hints } != LoopHints::default()
}

/// Whether `l` runs over its whole range, and nobody has asked anything of it.
pub fn is_plain(f: &Function, l: Loop<'_>) -> bool {
    l.info.role == LoopRole::Source
        && !has_pragmas(l)
        && l.info.directives == Directives::default()
        && f.int_constant(l.stop) == Some(0)
        && f.int_constant(l.step) == Some(1)
}

struct Tracer<'t> {
    f: &'t Function,
    polynomials: &'t Polynomials<'t>,
    trace: Trace,
    nodes: FxHashMap<Value, Id>,
    streams: FxHashMap<(ArrayId, Polynomial), usize>,
    written: Vec<ArrayId>,
    counter: Option<Id>,
    reloads_invariants: bool,
    steps: usize,
}

impl<'t> Tracer<'t> {
    fn new(f: &'t Function, polynomials: &'t Polynomials<'t>, insts: &[&'t Inst]) -> Self {
        let mut written: Vec<ArrayId> =
            with_inner(f, insts).filter_map(|inst| inst.op.writes()).collect();
        written.dedup();
        let (trace, nodes, streams) = Default::default();
        Self {
            f,
            polynomials,
            trace,
            nodes,
            streams,
            written,
            counter: None,
            reloads_invariants: false,
            steps: 0,
        }
    }

    fn run(mut self, insts: &[&Inst], results: &[Value], is_used: Vec<bool>) -> Option<Trace> {
        insts.iter().try_for_each(|inst| self.inst(inst))?;
        let results = self.nodes_of(results);
        Some(Trace { results, is_used, ..self.trace })
    }

    fn node(&mut self, value: Value) -> Id {
        match (self.f.constant(value), self.nodes.get(&value)) {
            (Some(number), _) => self.trace.constant(number),
            (_, Some(&id)) => id,
            _ => self
                .reload(value)
                .unwrap_or_else(|| self.trace.leaf(Kind::Outer(value), self.f.elem(value), false)),
        }
    }

    /// An invariant as a load, if nothing can have changed its element. An `i64` is most likely a position.
    fn reload(&mut self, value: Value) -> Option<Id> {
        let (f, def) = (self.f, self.f.def(value).filter(|_| self.reloads_invariants)?);
        let Op::Load(array) = def.op else { return None };
        let is_steady = f.array(array).storage == Storage::Param { mutable: false }
            && f.aliasing.pairs().iter().all(|&(input, _)| input != array);
        (is_steady && !matches!(f.elem(value), Scalar::Bool | Scalar::I64)).then_some(())?;
        let (stream, offset) = self.locate(array, def.args[0])?;
        self.element(stream, offset)
    }

    fn nodes_of(&mut self, values: &[Value]) -> Vec<Id> {
        values.iter().map(|&value| self.node(value)).collect()
    }

    fn block(&mut self, block: &Block, params: &[Id]) -> Option<Vec<Id>> {
        self.nodes.extend(block.params.iter().copied().zip(params.iter().copied()));
        dslc_dsl::limits::with_stack(|| self.f.insts(block).try_for_each(|inst| self.inst(inst)))?;
        Some(self.nodes_of(&block.yields))
    }

    fn inst(&mut self, inst: &Inst) -> Option<()> {
        self.steps += 1;
        let is_allowed =
            inst.as_loop().map_or_else(|| is_traceable(self.f, inst), |l| is_plain(self.f, l));
        (is_allowed && self.steps <= MOST_STEPS).then_some(())?;
        let args = self.nodes_of(&inst.args);
        let results = match inst.op {
            Op::Loop(_) => self.unroll(inst.as_loop()?, &args)?,
            Op::If { .. } => self.select(inst, args[0])?,
            Op::Load(array) => vec![self.load(array, inst.args[0])?],
            Op::Store(array) => {
                let (stream, offset) = self.locate(array, inst.args[0])?;
                let stream = &mut self.trace.streams[stream];
                stream.is_from_before = false;
                stream.stores.insert(offset, args[1]);
                stream.store_times.get_or_insert([self.steps; 2])[1] = self.steps;
                Vec::new()
            }
            _ => vec![self.unsigned_division(inst, &args).unwrap_or_else(|| {
                self.trace.operation(
                    inst.op.clone(),
                    args,
                    self.f.elem(inst.result()),
                    inst.flags,
                    inst.span,
                )
            })],
        };
        self.nodes.extend(inst.results.iter().copied().zip(results));
        Some(())
    }

    /// `i * width / 8` as a shift, and the sign of that dividend as zero. A test before the loop will
    /// show that it is not negative.
    fn unsigned_division(&mut self, inst: &Inst, args: &[Id]) -> Option<Id> {
        let (trace, &[x, by]) = (&mut self.trace, args) else { return None };
        let (node, by) =
            (&trace.nodes[x], trace.number(by).filter(|by| by.ty() == Scalar::I64)?.as_int());
        let only_adds =
            self.polynomials.of(inst.args[0]).terms().all(|(_, coefficient)| coefficient > 0);
        match inst.op {
            Op::Div
                if node.is_affine && node.varies && only_adds && by > 1 && by.count_ones() == 1 =>
            {
                trace.dividends.extend(Some(x).filter(|x| !trace.dividends.contains(x)));
                let shift = trace.constant(Number::int(Scalar::I64, by.ilog2().into()));
                Some(trace.operation(Op::Shr, vec![x, shift], Scalar::I64, inst.flags, inst.span))
            }
            Op::Shr if by == 63 && trace.dividends.contains(&x) => {
                Some(trace.constant(Number::int(Scalar::I64, 0)))
            }
            _ => None,
        }
    }

    fn unroll(&mut self, l: Loop<'_>, args: &[Id]) -> Option<Vec<Id>> {
        let (start, end) =
            (self.trace.number(args[0])?.as_int(), self.trace.number(args[1])?.as_int());
        (end - start <= MOST_TRIPS).then_some(())?;
        if !self.trace.unrolled.contains(&(l.id(), l.inst.span)) {
            self.trace.unrolled.push((l.id(), l.inst.span));
        }
        self.trace.rounds_accumulator |= l.info.rounds_accumulator;
        let mut state = [&args[..1], &args[3..]].concat();
        let (floor, first) = (self.trace.floor, self.trace.nodes.len());
        for counter in start..end {
            (self.trace.floor, self.steps) = (floor, self.steps + 1);
            state = self.block(l.body, &state)?;
            state[0] = self.trace.constant(Number::int(Scalar::I64, counter + 1));
        }
        self.trace.floor =
            self.trace.nodes[first..].iter().map(|node| node.depth).fold(floor, u32::max);
        Some(state)
    }

    fn select(&mut self, branch: &Inst, condition: Id) -> Option<Vec<Id>> {
        let (yes, no) = (self.block(&branch.blocks[0], &[])?, self.block(&branch.blocks[1], &[])?);
        let select = |(yes, no): (Id, Id)| {
            let elem = self.trace.nodes[yes].elem;
            self.trace.operation(
                Op::Select,
                vec![condition, yes, no],
                elem,
                FpFlags::empty(),
                branch.span,
            )
        };
        Some(yes.into_iter().zip(no).map(select).collect())
    }

    fn load(&mut self, array: ArrayId, position: Value) -> Option<Id> {
        let (number, offset) = self.locate(array, position)?;
        let stream = &mut self.trace.streams[number];
        (stream.last_load, stream.is_from_before) = (self.steps, false);
        self.element(number, offset)
    }

    /// What an element of a stream holds now.
    fn element(&mut self, number: usize, offset: i64) -> Option<Id> {
        let (stream, array) = (&self.trace.streams[number], self.trace.streams[number].array);
        if let Some(&known) = stream.stores.get(&offset).or(stream.loads.get(&offset)) {
            return Some(known);
        }
        if let (Storage::Constant(table), Some(0)) =
            (&self.f.array(array).storage, stream.base.as_constant())
        {
            return Some(self.trace.constant(*table.get(usize::try_from(offset).ok()?)?));
        }
        let varies = stream.stride != Some(0) || self.written.contains(&array);
        let node = self.trace.leaf(
            Kind::Load { stream: number, offset },
            self.f.array(array).elem,
            varies,
        );
        self.trace.streams[number].loads.insert(offset, node);
        Some(node)
    }

    /// The stream and the offset of an access.
    fn locate(&mut self, array: ArrayId, position: Value) -> Option<(usize, i64)> {
        let mut sum = Polynomial::default();
        for (atoms, coefficient) in self.polynomials.of(position).terms() {
            let factors = self.nodes_of(atoms).into_iter().map(|id| match self.trace.number(id) {
                Some(number) => Polynomial::constant(number.as_int() as i64),
                None => Polynomial::atom(Value(id as u32)),
            });
            sum = &sum
                + &factors
                    .fold(Polynomial::constant(coefficient), |product, factor| &product * &factor);
        }
        let offset = Some(sum.constant_term()).filter(is_near)?;
        let (base, fresh) = (sum.plus(-offset), self.trace.streams.len());
        let stream = *self.streams.entry((array, base.clone())).or_insert(fresh);
        if stream == fresh {
            let (stride, (loads, stores)) = (self.stride(&base), Default::default());
            self.trace.streams.push(Stream {
                array,
                base,
                stride,
                loads,
                stores,
                last_load: 0,
                store_times: None,
                is_from_before: true,
            });
        }
        Some((stream, offset))
    }

    fn stride(&self, base: &Polynomial) -> Option<i64> {
        let Some(counter) = self.counter else { return Some(0) };
        let (slope, rest) = base.linear_in(Value(counter as u32))?;
        let is_steady = rest.atoms().all(|atom| !self.trace.nodes[atom.index()].varies);
        slope.as_constant().filter(|slope| is_steady && is_near(slope))
    }
}

fn is_near(distance: &i64) -> bool {
    (-FARTHEST..FARTHEST).contains(distance)
}
