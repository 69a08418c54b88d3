//! Turns the branches of an isolated loop into conditions on its operations.
//!
//! The result is scalar code for the vectorizer's eyes only. A load, store or check may have a
//! last operand that says whether it happens. An `If` on a varying condition has an empty second
//! block, and is there to be skipped when no lane needs it.
//!
//! The iteration that stops the loop is always left to scalar code, so the body is simplified on
//! the assumption that the loop goes on, and its `stop` is true wherever that assumption fails.

use rustc_hash::{FxHashMap, FxHashSet};

use super::isolate::the_loop;
use super::legality::Uniformity;
use crate::ir::{ArrayId, Block, Function, Inst, Loop, Op, Rewrite, Rewriter, Scalar, Value};

/// A branch with more operations than this is worth a test for whether any lane takes it.
const SKIPPABLE_SIZE: usize = 48;

/// The most loads that are remembered, which keeps the pass linear.
const MOST_REMEMBERED: usize = 16;

/// What becomes of a branch that only its size makes worth skipping.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LargeBranches {
    Skipped,
    Converted,
}

pub fn if_convert(f: &Function, large_branches: LargeBranches) -> Function {
    let l = the_loop(f);
    let mut pass = IfConversion {
        rw: Rewriter::new(f),
        chosen: l,
        large_branches,
        uniformity: Uniformity::of(f, l),
        use_counts: f.use_counts(),
        predicate: None,
        going_on: None,
        assumed: FxHashMap::default(),
        assumed_if_reached: FxHashMap::default(),
        steady: Vec::new(),
        followed: FxHashSet::default(),
        is_flat: true,
        loaded: Vec::new(),
    };
    pass.assume(l.stop, false);
    pass.run()
}

/// What `value` is if `condition` is false.
pub fn unless(f: &Function, condition: Value, value: Value) -> Value {
    let Some([own, yes, no]) = f.operands(value, &Op::Select) else { return value };
    match [condition, own].map(|condition| question(f, condition)) {
        [(asked, _), (own, _)] if asked != own => value,
        [(_, is_opposite), (_, is_own_opposite)] if is_opposite == is_own_opposite => no,
        _ => yes,
    }
}

/// A condition however it is spelled.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Question {
    Value(Value),
    Compare(Op, Value, Value),
}

struct Premise {
    answer: bool,
    is_tested: bool,
}

struct IfConversion<'a> {
    rw: Rewriter<'a>,
    chosen: Loop<'a>,
    large_branches: LargeBranches,
    uniformity: Uniformity,
    use_counts: Vec<u32>,
    /// The condition of the branches that are being if-converted.
    predicate: Option<Value>,
    /// Whether the assumptions so far hold.
    going_on: Option<Value>,
    assumed: FxHashMap<Question, Premise>,
    /// What conditions in a branch must be if it is taken.
    assumed_if_reached: FxHashMap<Value, bool>,
    /// The slots of flags that stay as they start, since the loop ends once one changes.
    steady: Vec<usize>,
    /// The conditions whose consequences are noted, since they may share parts.
    followed: FxHashSet<(Value, bool)>,
    /// New instructions go to the loop's own body.
    is_flat: bool,
    /// The elements that every lane has loaded: their arrays, positions and values.
    loaded: Vec<(ArrayId, Value, Value)>,
}

/// The question that `condition` asks, and whether it gives the opposite answer.
fn question(f: &Function, condition: Value) -> (Question, bool) {
    match f.def(condition).map(|inst| (&inst.op, inst.args.as_slice())) {
        Some((Op::Not, &[inner])) => {
            let (asked, is_opposite) = question(f, inner);
            (asked, !is_opposite)
        }
        Some((op @ (Op::Eq | Op::Ne), &[a, b])) => (Question::Compare(Op::Eq, a, b), *op == Op::Ne),
        Some((Op::Lt, &[a, b])) => (Question::Compare(Op::Lt, a, b), false),
        Some((Op::Le, &[a, b])) if f.elem(a).is_int() => (Question::Compare(Op::Lt, b, a), true),
        _ => (Question::Value(condition), false),
    }
}

impl<'a> IfConversion<'a> {
    /// Notes what follows from `condition` being `truth`.
    fn assume(&mut self, condition: Value, truth: bool) {
        if !self.followed.insert((condition, truth)) {
            return;
        }
        let (f, l) = (self.rw.source, self.chosen);
        if let Some(slot) = l.carried.iter().position(|&flag| flag == condition)
            && f.int_constant(l.initial[slot]) == Some(truth.into())
        {
            self.steady.push(slot);
        }
        let Some(inst) = f.def(condition).filter(|_| f.is_inside(condition, self.chosen.body))
        else {
            return;
        };
        let arms = match inst.op {
            Op::Not => return self.assume(inst.args[0], !truth),
            Op::Or | Op::And if truth == (inst.op == Op::And) => {
                return inst.args.iter().for_each(|&part| self.assume(part, truth));
            }
            Op::Select => Some([inst.args[1], inst.args[2]]),
            Op::If { .. } => {
                let k = inst.results.iter().position(|&result| result == condition);
                k.map(|k| [inst.blocks[0].yields[k], inst.blocks[1].yields[k]])
            }
            _ => None,
        };
        let is_ruled_out = |arm: &Value| f.int_constant(*arm) == Some((!truth).into());
        if let Some(arms) = arms
            && let Some(untaken) = arms.iter().position(is_ruled_out)
        {
            self.assume(inst.args[0], untaken == 1);
            return self.assume(arms[1 - untaken], truth);
        }
        self.assume_in_arms(condition, truth);
        let (asked, is_opposite) = question(f, condition);
        self.assumed
            .entry(asked)
            .or_insert(Premise { answer: truth != is_opposite, is_tested: false });
    }

    /// If `condition` is the result of a branch, what an arm computes for it must be `truth` too.
    fn assume_in_arms(&mut self, condition: Value, truth: bool) {
        let f = self.rw.source;
        let Some(inst) = f.def(condition).filter(|inst| matches!(inst.op, Op::If { .. })) else {
            return;
        };
        let k =
            inst.results.iter().position(|&result| result == condition).expect("it is a result");
        for arm in &inst.blocks {
            if f.def_id(arm.yields[k]).is_some_and(|id| arm.insts.contains(&id)) {
                self.assumed_if_reached.insert(arm.yields[k], truth);
                self.assume_in_arms(arm.yields[k], truth);
            }
        }
    }

    /// Tests that `value` is `truth` in the lanes that reach it, and relies on that from here on.
    fn test(&mut self, value: Value, truth: bool) {
        let actual = self.rw.get(value);
        let differs = if truth { self.rw.b.op(Op::Not, &[actual]) } else { actual };
        let leaves = self.both(self.predicate, Some(differs)).unwrap_or(differs);
        let stays = self.rw.b.op(Op::Not, &[leaves]);
        self.going_on = self.both(self.going_on, Some(stays));
        let known = self.rw.b.bool(truth);
        self.rw.set(value, known);
    }

    /// Tests the assumption about `value`, if there is one, and relies on it from here on.
    fn rely_on(&mut self, value: Value, is_unconditional: bool) {
        if let Some(&truth) = self.assumed_if_reached.get(&value).filter(|_| self.is_flat) {
            return self.test(value, truth);
        }
        let (asked, is_opposite) = question(self.rw.source, value);
        let Some(assumption) = self.assumed.get_mut(&asked) else { return };
        let truth = assumption.answer != is_opposite;
        if !assumption.is_tested {
            if !is_unconditional {
                return;
            }
            assumption.is_tested = true;
            return self.test(value, truth);
        }
        let known = self.rw.b.bool(truth);
        self.rw.set(value, known);
    }

    fn both(&mut self, a: Option<Value>, b: Option<Value>) -> Option<Value> {
        a.into_iter().chain(b).reduce(|a, b| self.rw.b.op(Op::And, &[a, b]))
    }

    /// Rewrites the statements that every iteration that goes on runs.
    fn spine(&mut self, block: &'a Block) -> Vec<Value> {
        for inst in self.rw.source.insts(block) {
            self.rw.stand_at(inst);
            if let Some(taken) = self.decided(inst) {
                let results = self.spine(taken);
                self.rw.set_all(&inst.results, &results);
            } else {
                self.inst(inst);
            }
            inst.results.iter().for_each(|&result| self.rely_on(result, true));
        }
        self.rw.get_all(&block.yields)
    }

    /// The block that `inst` takes, if it is a branch on a known condition.
    fn decided(&mut self, inst: &'a Inst) -> Option<&'a Block> {
        let condition = matches!(inst.op, Op::If { .. }).then(|| self.rw.get(inst.args[0]))?;
        Some(&inst.blocks[usize::from(!self.rw.b.constant(condition)?.is_true())])
    }

    fn chosen_loop(&mut self) {
        let l = self.chosen;
        let args = self.rw.header(l);
        let params = self.rw.b.open_loop(&args);
        self.rw.set_all(&l.body.params, &params);
        for &slot in &self.steady {
            self.rw.set(l.carried[slot], args.initial()[slot]);
        }
        let mut yields = self.spine(l.body);
        for &slot in &self.steady {
            let changes = self.rw.b.op(Op::Ne, &[yields[1 + slot], args.initial()[slot]]);
            (yields[0], yields[1 + slot]) =
                (self.rw.b.op(Op::Or, &[yields[0], changes]), params[1 + slot]);
        }
        if let Some(going_on) = self.going_on {
            let leaves = self.rw.b.op(Op::Not, &[going_on]);
            yields[0] = self.rw.b.op(Op::Or, &[yields[0], leaves]);
        }
        self.close_loop(l, &args, yields);
    }

    fn inner_loop(&mut self, l: Loop<'a>) {
        let args = self.rw.get_all(&l.inst.args);
        let params = self.rw.b.open_loop(&args);
        let mut yields = self.inline(l.body, &params);
        // What a value becomes in the iteration that stops does not matter if nobody reads it after.
        let stop = yields[0];
        for (next, result) in yields.iter_mut().zip(&l.inst.results).skip(1) {
            if self.use_counts[result.index()] == 0 {
                *next = unless(&self.rw.b, stop, *next);
            }
        }
        self.close_loop(l, &args, yields);
    }

    fn close_loop(&mut self, l: Loop<'a>, args: &[Value], yields: Vec<Value>) {
        self.rw.stand_at(l.inst);
        let results = self.rw.b.close_loop(*l.info, args, yields);
        self.rw.set_all(&l.inst.results, &results);
    }

    fn is_skippable(&self, block: &Block) -> bool {
        let mut insts = self.rw.source.walk(block).enumerate();
        let skips_large = self.large_branches == LargeBranches::Skipped;
        insts.any(|(count, inst)| {
            (skips_large && count >= SKIPPABLE_SIZE) || inst.as_loop().is_some()
        })
    }

    fn branch(&mut self, inst: &'a Inst, rare: bool) {
        let condition = self.rw.get(inst.args[0]);
        let conditions = [condition, self.rw.b.op(Op::Not, &[condition])];
        let skippable =
            [rare || self.is_skippable(&inst.blocks[0]), self.is_skippable(&inst.blocks[1])];
        let arm = |k: usize| (&inst.blocks[k], conditions[k]);
        let results = if let Some(last) = skippable.iter().position(|&skippable| skippable) {
            let others = if skippable == [true, true] {
                let types = inst.results.iter().map(|&result| self.rw.source.ty(result));
                let unused: Vec<Value> = types.map(|ty| self.rw.b.int(ty, 0)).collect();
                self.skipping(arm(1), unused, false)
            } else {
                self.under(arm(1 - last))
            };
            self.skipping(arm(last), others, rare)
        } else {
            // Neither arm sees what the other stores.
            let before = self.loaded.clone();
            let yes = self.under(arm(0));
            let after = std::mem::replace(&mut self.loaded, before);
            let no = self.under(arm(1));
            self.loaded.retain(|element| after.contains(element));
            self.rw.stand_at(inst);
            yes.iter().zip(no).map(|(&yes, no)| self.choice(condition, yes, no)).collect()
        };
        self.rw.set_all(&inst.results, &results);
    }

    /// A `Select`, or the logic that it amounts to, which may be a reduction.
    fn choice(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let b = &mut self.rw.b;
        let known =
            [yes, no].map(|arm| b.int_constant(arm).filter(|_| b.elem(arm) == Scalar::Bool));
        match known {
            [_, Some(0)] => b.op(Op::And, &[condition, yes]),
            [Some(1), _] => b.op(Op::Or, &[condition, no]),
            _ => b.op(Op::Select, &[condition, yes, no]),
        }
    }

    fn under(&mut self, (block, condition): (&'a Block, Value)) -> Vec<Value> {
        let outer = self.predicate;
        self.predicate = self.both(outer, Some(condition));
        let results = self.inline(block, &[]);
        self.predicate = outer;
        results
    }

    fn skipping(
        &mut self,
        (block, condition): (&'a Block, Value),
        others: Vec<Value>,
        rare: bool,
    ) -> Vec<Value> {
        let outer = self.predicate.take();
        let condition = outer.map_or(condition, |outer| self.rw.b.op(Op::And, &[outer, condition]));
        let taken = self.in_block(|pass| pass.block(block));
        self.predicate = outer;
        self.rw.b.open(&[]);
        let skipped = self.rw.b.close(others);
        self.rw.b.control(Op::If { rare }, &[condition], vec![taken, skipped])
    }

    fn undecided(&mut self, inst: &'a Inst) {
        match inst.op {
            Op::Loop(_) if std::ptr::eq(inst, self.chosen.inst) => self.chosen_loop(),
            Op::Loop(_) => {
                self.in_block(|pass| inst.as_loop().into_iter().for_each(|l| pass.inner_loop(l)))
            }
            Op::If { rare } if self.predicate.is_some() || self.uniformity.varies(inst.args[0]) => {
                self.branch(inst, rare)
            }
            // Stores wait until it is known which lanes go on; loads and checks cannot.
            Op::Store(array) => {
                self.loaded.retain(|element| element.0 != array);
                self.conditional(inst, 2, self.predicate);
            }
            Op::Load(array) => self.load(inst, array),
            Op::Check(_) | Op::Require(_) => {
                let condition = self.both(self.predicate, self.going_on);
                self.conditional(inst, 1, condition);
            }
            _ => self.in_block(|pass| pass.copy(inst)),
        }
    }

    fn in_block<R>(&mut self, job: impl FnOnce(&mut Self) -> R) -> R {
        let outer = std::mem::replace(&mut self.is_flat, false);
        let result = job(self);
        self.is_flat = outer;
        result
    }

    fn load(&mut self, inst: &'a Inst, array: ArrayId) {
        let position = self.rw.get(inst.args[0]);
        let known = self.loaded.iter().find(|element| (element.0, element.1) == (array, position));
        if let Some(&(.., value)) = known.filter(|_| self.is_flat) {
            return self.rw.set(inst.result(), value);
        }
        let condition = self.both(self.predicate, self.going_on);
        self.conditional(inst, 1, condition);
        if self.is_flat && self.predicate.is_none() && self.loaded.len() < MOST_REMEMBERED {
            self.loaded.push((array, position, self.rw.get(inst.result())));
        }
    }

    /// Copies `inst` with its first `operands`, and then the condition on which it happens.
    fn conditional(&mut self, inst: &'a Inst, operands: usize, condition: Option<Value>) {
        let mut args = self.rw.get_all(&inst.args[..operands]);
        args.extend(condition);
        let types: Vec<_> = inst.results.iter().map(|&result| self.rw.source.ty(result)).collect();
        let results = self.rw.b.push(inst.op.clone(), &args, Vec::new(), &types);
        self.rw.set_all(&inst.results, &results);
    }
}

impl<'a> Rewrite<'a> for IfConversion<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if let Some(taken) = self.decided(inst) {
            let results = self.inline(taken, &[]);
            self.rw.set_all(&inst.results, &results);
        } else {
            self.undecided(inst);
        }
        inst.results.iter().for_each(|&result| self.rely_on(result, false));
    }
}

/// The condition on which an if-converted load, store or check happens.
pub fn condition_of(inst: &Inst) -> Option<Value> {
    inst.args.get(if inst.op.writes().is_some() { 2 } else { 1 }).copied()
}
