//! Widening: carries out a plan, by giving each operation of an if-converted loop its vector form.
//!
//! A *step* runs several vectors' worth of iterations, each operation for all of them before the
//! next; `loops` arranges steps to cover the range. Recurrences bring their own code.

mod barriers;
mod bits;
mod control;
mod flagged;
mod gathers;
mod interleaved;
mod lanes;
mod loops;
mod memory;
mod preheader;
mod rare_branches;
mod record_sums;
mod state;
mod step;
mod values;

use rustc_hash::FxHashMap;

use super::legality::Body;
use super::plan::Plan;
use crate::ir::{
    ArrayId, Block, Builder, Lanes, LoopInfo, LoopRole, Op, Rewrite, Rewriter, Scalar, Type, Value,
};

/// One of the vectors of a step.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// From the step's first iteration to this vector's.
    pub offset: Value,
    /// How many of the first lanes are iterations, unless all are.
    pub count: Option<Value>,
    /// The mask of those lanes.
    pub active: Option<Value>,
    /// The lanes before the loop's exit.
    before_exit: Option<Value>,
    /// The lanes that no other vector has run.
    fresh: Option<Value>,
}

/// For each recurrence, the values that hold it between steps.
pub type State = Vec<Vec<Value>>;

pub struct Emitter<'a> {
    /// Maps the if-converted loop's uniform values.
    pub rw: Rewriter<'a>,
    pub body: &'a Body<'a>,
    pub plan: Plan,
    pub start: Value,
    pub initial: Vec<Value>,

    /// The first iteration that no earlier step has run, where scalar code would resume.
    pub head: Value,
    /// The step's first iteration.
    pub base: Value,
    pub parts: Vec<Part>,
    pub state: State,
    /// A filter stores all the lanes of its vectors.
    pub stores_whole: bool,
    /// The lanes that are not fresh are later iterations, which the next step runs again.
    runs_ahead: bool,
    /// The range is known to hold a whole vector.
    pub fills_vector: bool,
    /// If any of these holds, the step is given up as if it had the exit.
    pub declines: Vec<Value>,
    /// For each part, the lanes that the enclosing branches and inner loops leave on.
    context: Vec<Option<Value>>,
    /// The context is the lanes that an inner loop has left running.
    is_divergent: bool,
    /// The if-converted loop's varying values, a vector for each part.
    pub vectors: Vec<Vec<Value>>,
    /// For each recurrence, its next state, if it found that out while giving its lanes.
    defined: Vec<Option<Vec<Value>>>,
    records: memory::Records,
    chunks: interleaved::Chunks,
    barriers: Vec<Value>,
    /// The arrays through which values pass between vector and scalar code, by type and length.
    scratch: FxHashMap<(Value, Scalar, u32), ArrayId>,
}

impl<'a> Emitter<'a> {
    /// Runs `job` on an emitter that appends to `b`, where `inputs` are the isolated loop's.
    pub fn with<R>(
        body: &'a Body<'a>,
        plan: Plan,
        b: &mut Builder,
        inputs: &[Value],
        job: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let (f, l) = (body.of.f, body.of.l);
        let mut rw = Rewriter::new(f);
        std::mem::swap(&mut rw.b, b);
        rw.set_all(&f.body.params, inputs);
        f.insts(&f.body).take_while(|inst| inst.as_loop().is_none()).for_each(|inst| rw.copy(inst));
        rw.stand_at(l.inst);
        let (start, initial) = (rw.get(l.start), rw.get_all(l.initial));
        let mut emitter = Self {
            rw,
            body,
            plan,
            start,
            initial,
            head: start,
            base: start,
            parts: Vec::new(),
            state: Vec::new(),
            stores_whole: false,
            runs_ahead: false,
            fills_vector: false,
            declines: Vec::new(),
            context: Vec::new(),
            is_divergent: false,
            vectors: vec![Vec::new(); f.value_count()],
            defined: vec![None; body.recurrences.len()],
            records: memory::Records::default(),
            chunks: FxHashMap::default(),
            barriers: barriers::barriers(&body.of),
            scratch: FxHashMap::default(),
        };
        let result = job(&mut emitter);
        std::mem::swap(&mut emitter.rw.b, b);
        result
    }

    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.rw.b.op(op, args)
    }

    pub fn vector_of(&self, elem: Scalar) -> Type {
        Type::Vector(elem, self.plan.lanes)
    }

    pub fn splat(&mut self, scalar: Value) -> Value {
        self.rw.b.splat(scalar, self.plan.lanes)
    }

    pub fn count(&mut self, lanes: Lanes) -> Value {
        self.rw.b.typed(Op::LaneCount(lanes), &[], Type::INDEX)
    }

    /// The iterations in this many vectors.
    pub fn iterations(&mut self, vectors: u32) -> Value {
        let stride = self.count(self.plan.stride);
        self.rw.b.op_int(Op::Mul, stride, vectors.into())
    }

    pub fn last_lane(&mut self) -> Value {
        let lanes = self.count(self.plan.lanes);
        self.rw.b.op_int(Op::Sub, lanes, 1)
    }

    pub fn first_lanes(&mut self, count: Value) -> Value {
        let ty = self.vector_of(Scalar::Bool);
        self.rw.b.typed(Op::FirstLanes, &[count], ty)
    }

    /// `lanes` moved up by one, with the last of `before` in the first.
    pub fn shifted_in(&mut self, before: Value, lanes: Value) -> Value {
        let one = self.rw.b.index(1);
        self.op(Op::Splice, &[before, lanes, one])
    }

    /// Whether every lane of the step is an iteration that it commits.
    pub fn is_unmasked(&self) -> bool {
        self.parts.iter().all(|part| part.count.is_none())
    }

    pub fn both(&mut self, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        a.into_iter().chain(b).reduce(|a, b| self.op(Op::And, &[a, b]))
    }

    pub fn mask_or_all(&mut self, mask: Option<Value>) -> Value {
        let ty = self.vector_of(Scalar::Bool);
        mask.unwrap_or_else(|| self.rw.b.int(ty, 1))
    }

    /// `chosen` where the mask is on or missing, and `other` elsewhere.
    pub fn blend(&mut self, mask: Option<Value>, chosen: Value, other: Value) -> Value {
        mask.map_or(chosen, |mask| self.op(Op::Select, &[mask, chosen, other]))
    }

    /// Combines values by halves.
    pub fn tree(&mut self, op: &Op, values: &[Value]) -> Value {
        if let [only] = *values {
            return only;
        }
        let (left, right) = values.split_at(values.len() / 2);
        let halves = [self.tree(op, left), self.tree(op, right)];
        self.op(op.clone(), &halves)
    }

    pub fn any(&mut self, masks: &[Value]) -> Value {
        let union = self.any_beyond(masks).unwrap_or_else(|| self.tree(&Op::Or, masks));
        self.op(Op::Any, &[union])
    }

    /// The union of masks that compare floats with one bound, as a comparison of their extreme. The
    /// bound starts the chain, so that a NaN never takes its place.
    pub fn any_beyond(&mut self, masks: &[Value]) -> Option<Value> {
        let b = &self.rw.b;
        let pairs: Vec<[Value; 2]> =
            masks.iter().map(|&mask| b.operands(mask, &Op::Lt)).collect::<Option<_>>()?;
        let side = (0..2).find(|&side| pairs.iter().all(|pair| pair[side] == pairs[0][side]))?;
        let bound =
            Some(pairs[0][side]).filter(|&bound| pairs.len() > 2 && b.elem(bound).is_float())?;
        let op = [Op::Greater, Op::Lesser][side].clone();
        let mut compared = [bound; 2];
        compared[1 - side] = pairs
            .iter()
            .fold(bound, |furthest, pair| self.op(op.clone(), &[pair[1 - side], furthest]));
        Some(self.op(Op::Lt, &compared))
    }

    /// An `If`, or the block that a constant condition takes.
    pub fn branch(
        &mut self,
        condition: Value,
        rare: bool,
        yes: impl FnOnce(&mut Self) -> Vec<Value>,
        no: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        match self.rw.b.constant(condition) {
            Some(known) if known.is_true() => yes(self),
            Some(_) => no(self),
            None => {
                let blocks = vec![self.nested(yes), self.nested(no)];
                self.rw.b.control(Op::If { rare }, &[condition], blocks)
            }
        }
    }

    pub fn nested(&mut self, job: impl FnOnce(&mut Self) -> Vec<Value>) -> Block {
        self.rw.b.open(&[]);
        let outer = self.records.clone();
        let yields = job(self);
        self.records = outer;
        self.rw.b.close(yields)
    }

    /// A loop of the vector code. `job` maps [counter, carried..] to [stop, carried..].
    pub fn repeat(
        &mut self,
        info: LoopInfo,
        args: &[Value],
        job: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let span = self.rw.b.span;
        let params = self.rw.b.open_loop(args);
        let yields = job(self, &params);
        self.rw.b.span = span;
        self.rw.b.close_loop(info, args, yields)
    }
}

pub fn vector_loop() -> LoopInfo {
    LoopInfo { role: LoopRole::Vector, ..Default::default() }
}
