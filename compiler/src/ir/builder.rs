//! Makes functions, one instruction after another.

use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::function::{Origin, ValueInfo};
use super::*;

/// Appends to the innermost open block. It reads as the [`Function`] that it is making.
///
/// A float operation is strict unless its flags are passed to a method that ends in `_with`, so no
/// operation can inherit the permissions of another by accident.
#[derive(Debug)]
pub struct Builder {
    function: Function,
    /// The source position of new instructions.
    pub span: Span,
    open: Vec<OpenBlock>,
    constants: FxHashMap<(Type, Number), Value>,
    /// The pure computations that are in scope.
    available: HashTable<Computation>,
}

/// A pure instruction. Every pass meets each one, so it is hashed once and never copied.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Computation {
    hash: u64,
    inst: InstId,
}

#[derive(Debug)]
struct OpenBlock {
    block: Block,
    computations: Vec<Computation>,
}

impl Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl Builder {
    /// No block is open yet: open the body, and give it to [`Self::finish`] once closed.
    pub fn new(signature: Arc<Signature>, arrays: Vec<Array>) -> Self {
        let (values, insts) = (Vec::new(), Vec::new());
        let (failures, body) = (Arc::default(), Block::default());
        Self {
            span: signature.span,
            function: Function {
                signature,
                arrays,
                failures,
                may_wrap: false,
                aliasing: Aliasing::NONE,
                is_exclusive: false,
                is_excerpt: false,
                with_gaps: Vec::new(),
                ownership: Vec::new(),
                tasks: Vec::new(),
                body,
                values,
                insts,
            },
            open: Vec::new(),
            constants: FxHashMap::default(),
            available: HashTable::new(),
        }
    }

    /// A builder with the signature, arrays and failures of `function`.
    pub fn like(function: &Function) -> Self {
        let mut builder = Self::new(function.signature.clone(), function.arrays.clone());
        builder.function.failures = function.failures.clone();
        // Most passes make about as much as they read.
        builder.function.values.reserve(function.values.len());
        builder.function.insts.reserve(function.insts.len());
        builder.function.may_wrap = function.may_wrap;
        builder.function.aliasing = function.aliasing.clone();
        builder.function.is_exclusive = function.is_exclusive;
        builder.function.is_excerpt = function.is_excerpt;
        builder.function.with_gaps = function.with_gaps.clone();
        builder.function.ownership = function.ownership.clone();
        builder.function.tasks = function.tasks.clone();
        builder
    }

    pub fn finish(mut self, body: Block) -> Function {
        self.function.body = body;
        self.function
    }

    /// Runs `build` with another source position.
    pub fn at<T>(&mut self, span: Span, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        let built = build(self);
        self.span = outer;
        built
    }

    /// A point in the building, for [`Self::amend_loops`].
    pub fn mark(&self) -> InstId {
        InstId(self.function.insts.len() as u32)
    }

    /// Changes the description of every loop that was built since `mark`.
    pub fn amend_loops(&mut self, mark: InstId, amend: impl FnMut(&mut LoopInfo)) {
        self.function.amend_loops_from(mark.0 as usize, amend);
    }

    pub fn add_array(&mut self, array: Array) -> ArrayId {
        self.function.arrays.push(array);
        ArrayId(self.arrays.len() as u32 - 1)
    }

    /// An array to take the place of `array` in a copy of the code, whose parallel loops own it alike.
    pub fn copy_array(&mut self, array: ArrayId) -> ArrayId {
        let copy = self.add_array(self.array(array).clone());
        let entries = self.ownership.iter().filter(|entry| entry.1 == array);
        let entries = Vec::from_iter(entries.map(|&(pragma, _, kind)| (pragma, copy, kind)));
        self.function.ownership.extend(entries);
        copy
    }

    pub fn note_gaps(&mut self, array: ArrayId) {
        self.function.with_gaps.push(array);
    }

    /// Gives the operation that calls it.
    pub fn add_task(&mut self, task: Function) -> Op {
        self.function.tasks.push(Arc::new(task));
        Op::Call { task: self.tasks.len() as u32 - 1 }
    }

    pub fn add_failure(&mut self, failure: Failure) -> FailureId {
        Arc::make_mut(&mut self.function.failures).push(failure);
        FailureId(self.failures.len() as u32 - 1)
    }

    fn value(&mut self, ty: Type, origin: Origin, range: Interval) -> Value {
        self.function.values.push(ValueInfo { ty, origin, range });
        Value(self.value_count() as u32 - 1)
    }

    /// Opens a block inside the current one, and returns its parameters.
    pub fn open(&mut self, params: &[Type]) -> Vec<Value> {
        let first = self.value_count() as u32;
        let params: Vec<Value> = params
            .iter()
            .map(|&ty| self.value(ty, Origin::Param, Interval::of(ty.elem())))
            .collect();
        let block = Block { params: params.clone(), scope: first..first, ..Block::default() };
        self.open.push(OpenBlock { block, computations: Vec::new() });
        params
    }

    /// Opens a block whose parameters stand for `values` of `other`, and have their bounds.
    pub fn open_like(&mut self, other: &Function, values: &[Value]) -> Vec<Value> {
        let params = self.open(&values.iter().map(|&value| other.ty(value)).collect::<Vec<_>>());
        for (param, &value) in params.iter().zip(values) {
            self.function.values[param.index()].range = other.range(value);
        }
        params
    }

    /// Opens the body of a loop with the operands `args`, and returns [counter, carried..].
    pub fn open_loop(&mut self, args: &[Value]) -> Vec<Value> {
        let header = Header::of(args);
        let carried = header.initial().iter().map(|&initial| self.ty(initial));
        let params = self.open(&[Type::INDEX].into_iter().chain(carried).collect::<Vec<_>>());
        self.assume(params[0], interval::of_counter(self, header.start(), header.end()));
        params
    }

    /// Gives `value` bounds that are known from elsewhere, as a parameter's are from its arguments.
    pub fn assume(&mut self, value: Value, range: Interval) {
        self.function.values[value.index()].range = range;
    }

    pub fn close(&mut self, yields: Vec<Value>) -> Block {
        let OpenBlock { mut block, computations } = self.open.pop().expect("a block is open");
        for computation in &computations {
            let entry = self.available.find_entry(computation.hash, |it| it == computation);
            entry.expect("it is available until its block closes").remove();
        }
        block.scope.end = self.value_count() as u32;
        Block { yields, ..block }
    }

    /// Appends exactly this instruction.
    pub fn push(
        &mut self,
        op: Op,
        args: &[Value],
        blocks: Vec<Block>,
        types: &[Type],
    ) -> Vec<Value> {
        self.push_with(op, args, blocks, types, FpFlags::empty())
    }

    pub fn push_with(
        &mut self,
        op: Op,
        args: &[Value],
        blocks: Vec<Block>,
        types: &[Type],
        flags: FpFlags,
    ) -> Vec<Value> {
        let flags = self.meaningful(flags, &op, args, types);
        let inst =
            Inst { op, args: args.to_vec(), results: vec![], blocks, flags, span: self.span };
        let ranges =
            types.iter().enumerate().map(|(k, ty)| interval::of_result(self, &inst, k, ty.elem()));
        let ranges: Vec<Interval> = ranges.collect();
        self.append(inst, types, &ranges).results.clone()
    }

    fn append(&mut self, mut inst: Inst, types: &[Type], ranges: &[Interval]) -> &Inst {
        let id = InstId(self.function.insts.len() as u32);
        let results = types.iter().zip(ranges);
        inst.results =
            results.map(|(&ty, &range)| self.value(ty, Origin::Result(id), range)).collect();
        self.function.insts.push(inst);
        self.open.last_mut().expect("a block is open").block.insts.push(id);
        self.inst(id)
    }

    /// `flags`, if the instruction has anything to do with floats. A branch on a comparison of
    /// floats keeps them, since it may become a minimum or a maximum.
    fn meaningful(&self, flags: FpFlags, op: &Op, args: &[Value], results: &[Type]) -> FpFlags {
        let args = match op {
            Op::If { .. } => self.def(args[0]).map_or(args, |condition| &condition.args),
            Op::Loop(_) | Op::Speculate => return FpFlags::empty(),
            _ => args,
        };
        let mut elems =
            args.iter().map(|&arg| self.elem(arg)).chain(results.iter().map(|ty| ty.elem()));
        if elems.any(Scalar::is_float) { flags } else { FpFlags::empty() }
    }

    /// An instruction with no results and no blocks.
    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.push(op, args, Vec::new(), &[]);
    }

    /// An instruction with one result. A pure one is folded, or shared with an equal one in scope.
    pub fn typed(&mut self, op: Op, args: &[Value], ty: impl Into<Type>) -> Value {
        self.typed_with(op, args, ty, FpFlags::empty())
    }

    pub fn typed_with(
        &mut self,
        op: Op,
        args: &[Value],
        ty: impl Into<Type>,
        flags: FpFlags,
    ) -> Value {
        let ty = ty.into();
        let op = match op {
            // Its length changes, so asking for it is no pure operation.
            Op::Len(array) if self.array(array).storage == Storage::Dynamic => Op::Allocated(array),
            op => op,
        };
        let mut args = args.to_vec();
        if !op.is_pure() {
            let flags = self.meaningful(flags, &op, &args, &[ty]);
            let inst = Inst { op, args, results: vec![], blocks: vec![], flags, span: self.span };
            let range = interval::of_result(self, &inst, 0, ty.elem());
            return self.append(inst, &[ty], &[range]).result();
        }
        if op.may_swap(ty.elem()) {
            args.sort_by_key(|&arg| (self.constant(arg).is_some(), arg));
        }
        if let Some(folded) = self.fold(&op, &args, ty) {
            return folded;
        }
        let flags = self.meaningful(flags, &op, &args, &[ty]);
        let hash = FxBuildHasher.hash_one((&op, &args, ty, flags));
        let is_same = |it: &Computation| {
            let inst = self.inst(it.inst);
            (&inst.op, &inst.args, inst.flags) == (&op, &args, flags)
                && self.ty(inst.result()) == ty
        };
        if let Some(earlier) = self.available.find(hash, |it| it.hash == hash && is_same(it)) {
            return self.inst(earlier.inst).result();
        }
        let inst = Inst { op, args, results: vec![], blocks: vec![], flags, span: self.span };
        let range = interval::of_result(self, &inst, 0, ty.elem());
        if let Some(only) = range.single() {
            return self.int(ty, only);
        }
        let computation = Computation { hash, inst: self.mark() };
        let result = self.append(inst, &[ty], &[range]).result();
        self.available.insert_unique(hash, computation, |it| it.hash);
        self.open.last_mut().expect("a block is open").computations.push(computation);
        result
    }

    /// [`Self::typed`], for an operation whose operands settle the type of its result.
    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        self.op_with(op, args, FpFlags::empty())
    }

    pub fn op_with(&mut self, op: Op, args: &[Value], flags: FpFlags) -> Value {
        let ty = self.result_type(&op, args);
        self.typed_with(op, args, ty, flags)
    }

    /// The type that [`Self::op`] gives.
    pub fn result_type(&self, op: &Op, args: &[Value]) -> Type {
        let first = args.first().map_or(Type::INDEX, |&arg| self.ty(arg));
        match op {
            Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::InRange => first.with_elem(Scalar::Bool),
            Op::AbsDiff => first.with_elem(first.elem().unsigned()),
            Op::FromHalf => first.with_elem(Scalar::F32),
            Op::ToHalf => first.with_elem(Scalar::U16),
            Op::Select => self.ty(args[1]),
            Op::Extract | Op::Reduce(_) | Op::Any => first.elem().into(),
            Op::CountTrue | Op::FirstTrue | Op::LastTrue => Type::INDEX,
            Op::MaskToBits => Scalar::U64.into(),
            _ => first,
        }
    }

    /// `op(a, constant)`, with a constant of the type of `a`.
    pub fn op_int(&mut self, op: Op, a: Value, constant: i128) -> Value {
        let constant = self.int(self.ty(a), constant);
        self.op(op, &[a, constant])
    }

    /// A conversion of any kind to other elements.
    pub fn cast(&mut self, op: Op, value: Value, elem: Scalar) -> Value {
        self.typed(op, &[value], self.ty(value).with_elem(elem))
    }

    pub fn convert(&mut self, value: Value, elem: Scalar) -> Value {
        self.cast(Op::Convert, value, elem)
    }

    pub fn splat(&mut self, scalar: Value, lanes: Lanes) -> Value {
        self.typed(Op::Splat, &[scalar], Type::Vector(self.elem(scalar), lanes))
    }

    /// A constant, in every lane if `ty` is a vector.
    pub fn number(&mut self, ty: impl Into<Type>, number: Number) -> Value {
        let ty = ty.into();
        if let Some(&known) = self.constants.get(&(ty, number)) {
            return known;
        }
        let is_float = ty.elem().is_float();
        let range =
            if is_float { Interval::of(ty.elem()) } else { Interval::point(number.as_int()) };
        let value = self.value(ty, Origin::Constant(number), range);
        self.constants.insert((ty, number), value);
        value
    }

    pub fn int(&mut self, ty: impl Into<Type>, value: i128) -> Value {
        let ty = ty.into();
        self.number(ty, Number::int(ty.elem(), value))
    }

    pub fn float(&mut self, ty: impl Into<Type>, value: f64) -> Value {
        let ty = ty.into();
        self.number(ty, Number::float(ty.elem(), value))
    }

    pub fn index(&mut self, value: i64) -> Value {
        self.int(Type::INDEX, value.into())
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::BOOL, value.into())
    }

    /// Whether all of `tests` hold.
    pub fn all(&mut self, tests: Vec<Value>) -> Value {
        let always = self.bool(true);
        tests.into_iter().fold(always, |all, test| self.op(Op::And, &[all, test]))
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// Appends an `If` around the open block, which this closes with `taken`. Without the
    /// condition, the results are `skipped`.
    pub fn close_if(
        &mut self,
        condition: Value,
        taken: Vec<Value>,
        skipped: Vec<Value>,
    ) -> Vec<Value> {
        let taken = self.close(taken);
        self.open(&[]);
        let skipped = self.close(skipped);
        self.control(Op::If { rare: false }, &[condition], vec![taken, skipped])
    }

    /// Appends the loop that [`Self::open_loop`] began with `args`.
    pub fn close_loop(&mut self, info: LoopInfo, args: &[Value], yields: Vec<Value>) -> Vec<Value> {
        let body = self.close(yields);
        self.control(Op::Loop(Box::new(info)), args, vec![body])
    }

    /// Appends an `If`, a `Loop` or a `Speculate`, whose blocks settle the types of its results.
    pub fn control(&mut self, op: Op, args: &[Value], blocks: Vec<Block>) -> Vec<Value> {
        self.control_with(op, args, blocks, FpFlags::empty())
    }

    pub fn control_with(
        &mut self,
        op: Op,
        args: &[Value],
        blocks: Vec<Block>,
        flags: FpFlags,
    ) -> Vec<Value> {
        let types = match op {
            Op::Loop(_) => self.types(&blocks[0].params),
            Op::Guard => Vec::new(),
            _ => self.types(&blocks[0].yields),
        };
        self.push_with(op, args, blocks, &types, flags)
    }
}
