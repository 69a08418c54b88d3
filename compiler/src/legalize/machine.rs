//! A builder that makes only what the target has: scalars, and vectors of one register.

use std::cell::{Cell, Ref, RefCell, RefMut};

use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::expand;
use super::expr::Expr;
use crate::ir::*;
use crate::target::{Class, Form, Key, Row, Target};

/// Its methods take `&self`, so that expansions can be written as nested expressions.
pub(super) struct Machine<'a> {
    pub target: &'a Target,
    builder: RefCell<Builder>,
    /// Those of the instruction being replaced. What replaces it is strict.
    pub flags: Cell<FpFlags>,
    /// How many low bits of the register matter to the lane-wise operation being made.
    pub live_bits: Cell<u32>,
    /// Set whenever work is done one lane after another.
    pub went_lane_by_lane: Cell<bool>,
    /// What is known of floats beyond what their definitions show.
    pub assumed: RefCell<FxHashMap<Value, Bounds>>,
}

impl<'a> Machine<'a> {
    pub fn new(source: &Function, target: &'a Target) -> Self {
        Self {
            target,
            builder: RefCell::new(Builder::like(source)),
            flags: Cell::default(),
            live_bits: Cell::new(u32::MAX),
            went_lane_by_lane: Cell::default(),
            assumed: RefCell::default(),
        }
    }

    pub fn finish(self, body: Block) -> Function {
        self.builder.into_inner().finish(body)
    }

    pub fn f(&self) -> Ref<'_, Builder> {
        self.builder.borrow()
    }

    pub fn builder(&self) -> RefMut<'_, Builder> {
        self.builder.borrow_mut()
    }

    pub fn term(&self, value: Value) -> Expr<'_> {
        Expr { m: self, value }
    }

    pub fn terms(&self, values: Vec<Value>) -> Vec<Expr<'_>> {
        values.into_iter().map(|value| self.term(value)).collect()
    }

    /// The lanes in a register of elements that have `bits` bits; if scalable, the least.
    pub fn lanes_of(&self, bits: u32) -> u32 {
        self.target.register_bits / bits
    }

    pub fn register(&self, elem: Scalar) -> Type {
        self.mask(elem.bits()).with_elem(elem)
    }

    pub fn mask(&self, bits: u32) -> Type {
        Type::Vector(
            Scalar::Bool,
            Lanes { min: self.lanes_of(bits), scalable: self.target.scalable },
        )
    }

    pub fn number(&self, ty: impl Into<Type>, number: Number) -> Expr<'_> {
        let value = self.builder().number(ty, number);
        self.term(value)
    }

    pub fn int(&self, ty: impl Into<Type>, value: i128) -> Expr<'_> {
        let ty = ty.into();
        self.number(ty, Number::int(ty.elem(), value))
    }

    pub fn index(&self, value: impl Into<i128>) -> Expr<'_> {
        self.int(Type::INDEX, value.into())
    }

    /// The number of lanes at run time.
    pub fn count(&self, lanes: Lanes) -> Expr<'_> {
        let value = self.builder().typed(Op::LaneCount(lanes), &[], Type::INDEX);
        self.term(value)
    }

    /// A fixed register with `lane(j)` in lane `j`.
    pub fn constants(&self, elem: Scalar, lane: impl Fn(u32) -> i128) -> Expr<'_> {
        let lanes: Vec<_> =
            (0..self.lanes_of(elem.bits())).map(|j| self.int(elem, lane(j))).collect();
        self.build(&lanes)
    }

    /// A register with `scalars` in its low lanes.
    pub fn build(&self, scalars: &[Expr<'_>]) -> Expr<'_> {
        let elem = scalars[0].elem();
        if scalars.iter().all(|scalar| scalar.value == scalars[0].value) {
            return self.typed(Op::Splat, &scalars[..1], self.register(elem));
        }
        let mut lanes = scalars.to_vec();
        lanes.resize(self.lanes_of(elem.bits()) as usize, self.int(elem, 0));
        self.typed(MachineOp::Build, &lanes, self.register(elem))
    }

    pub fn row(&self, op: impl Into<Op>, form: Form, classes: &[Class]) -> Option<&'a Row> {
        self.target.table.get(&Key::new(&op.into(), form, classes))
    }

    /// Whether there is a plain row for vectors of these elements.
    pub fn has(&self, op: impl Into<Op>, elems: &[Scalar]) -> bool {
        let classes: Vec<Class> = elems.iter().map(|&elem| Class::Vector(elem)).collect();
        self.row(op, Form::Plain, &classes).is_some()
    }

    /// The row that `op(args)` would use.
    pub fn row_for(&self, op: &Op, args: &[Expr<'_>], result: Option<Type>) -> Option<&'a Row> {
        let key = Key::of(&self.f(), self.target.register_bits, op, &values(args), result);
        self.target.table.best(&key, args.last().is_some_and(|last| last.constant().is_some()))
    }

    /// `op(args)` if one row does it.
    pub fn native(&self, op: impl Into<Op>, args: &[Expr<'_>], ty: Type) -> Option<Expr<'_>> {
        let op = op.into();
        self.row_for(&op, args, Some(ty))?;
        Some(self.verbatim(op, args, ty))
    }

    /// Likewise for a store. Tells whether there was a row.
    pub fn native_effect(&self, op: impl Into<Op>, args: &[Expr<'_>]) -> bool {
        let op = op.into();
        let exists = self.row_for(&op, args, None).is_some();
        if exists {
            self.effect(op, args);
        }
        exists
    }

    pub fn verbatim(&self, op: impl Into<Op>, args: &[Expr<'_>], ty: impl Into<Type>) -> Expr<'_> {
        let value = self.builder().typed(op.into(), &values(args), ty);
        self.term(value)
    }

    pub fn effect(&self, op: impl Into<Op>, args: &[Expr<'_>]) {
        self.builder().effect(op.into(), &values(args));
    }

    /// A pure operation: folded, by its row, by an expansion, or lane by lane.
    pub fn typed(&self, op: impl Into<Op>, args: &[Expr<'_>], ty: impl Into<Type>) -> Expr<'_> {
        let (op, ty) = (op.into(), ty.into());
        let mut args: Vec<Expr<'_>> = args.iter().map(|arg| self.term(arg.value)).collect();
        if op.may_swap(ty.elem()) && args[0].constant().is_some() {
            args.swap(0, 1);
        }
        let folded = self.builder().fold(&op, &values(&args), ty);
        folded
            .map(|value| self.term(value))
            .or_else(|| expand::cheaper(&op, &args, ty))
            .or_else(|| self.native(op.clone(), &args, ty))
            .or_else(|| expand::expand(self, &op, &args, ty))
            .unwrap_or_else(|| expand::lane_by_lane(self, &op, &args, ty))
    }

    /// [`Self::typed`], for an operation whose operands settle the type of its result.
    pub fn op(&self, op: impl Into<Op>, args: &[Expr<'_>]) -> Expr<'_> {
        let op = op.into();
        let ty = self.f().result_type(&op, &values(args));
        self.typed(op, args, ty)
    }

    /// Runs `make` for an operation of which only the low `bits` matter.
    pub fn with_live_bits<T>(&self, bits: u32, make: impl FnOnce() -> T) -> T {
        let outer = self.live_bits.replace(bits);
        let made = make();
        self.live_bits.set(outer);
        made
    }

    /// An `If`, or just one side of it if the condition is known.
    pub fn branch<'m>(
        &'m self,
        condition: Expr<'m>,
        yes: impl FnOnce() -> Vec<Expr<'m>>,
        no: impl FnOnce() -> Vec<Expr<'m>>,
    ) -> Vec<Expr<'m>> {
        if let Some(known) = condition.constant() {
            return if known.is_true() { yes() } else { no() };
        }
        let blocks = vec![self.block(yes), self.block(no)];
        let results = self.builder().control(Op::If { rare: false }, &[condition.value], blocks);
        self.terms(results)
    }

    /// Runs `yes` or `no` for its effects.
    pub fn either(&self, condition: Expr<'_>, yes: impl FnOnce(), no: impl FnOnce()) {
        fn effects<'m>(body: impl FnOnce()) -> Vec<Expr<'m>> {
            body();
            Vec::new()
        }
        self.branch(self.term(condition.value), || effects(yes), || effects(no));
    }

    fn block<'m>(&'m self, body: impl FnOnce() -> Vec<Expr<'m>>) -> Block {
        self.builder().open(&[]);
        let yields = values(&body());
        self.builder().close(yields)
    }

    /// A loop over the numbers of the set bits of a `u64`, from the lowest, which carries `state`.
    pub fn for_each_bit<'m>(
        &'m self,
        bits: Expr<'m>,
        state: &[Expr<'m>],
        body: impl FnOnce(Expr<'m>, &[Expr<'m>]) -> Vec<Expr<'m>>,
    ) -> Vec<Expr<'m>> {
        self.went_lane_by_lane.set(true);
        let count = bits.apply(Op::CountOnes).convert(Scalar::I64);
        let args = values(&[&[self.index(0), count, self.index(1), bits], state].concat());
        let params = self.builder().open_loop(&args);
        let params = self.terms(params);
        let left = params[1];
        let next = body(left.apply(Op::TrailingZeros).convert(Scalar::I64), &params[2..]);
        let yields = [vec![self.int(Type::BOOL, 0), left & (left - 1)], next].concat();
        let block = self.builder().close(values(&yields));
        let op = Op::Loop(Box::new(LoopInfo { role: LoopRole::Vector, ..LoopInfo::default() }));
        let results = self.builder().control(op, &args, vec![block]);
        self.terms(results).split_off(2)
    }

    /// An array of the function's own. Equal tables are shared.
    pub fn array(&self, name: &str, elem: Scalar, storage: Storage) -> ArrayId {
        let array = Array { name: name.to_owned(), elem, storage };
        let known = self.f().arrays.iter().position(|known| !known.is_mutable() && *known == array);
        known.map_or_else(|| self.builder().add_array(array), |at| ArrayId(at as u32))
    }
}

pub(super) fn values(terms: &[Expr<'_>]) -> Vec<Value> {
    terms.iter().map(|term| term.value).collect()
}
