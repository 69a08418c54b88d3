//! Compiles a kernel as far as its guards, and runs it beside the kernel as written.

use dslc::interpret::{Argument, ForcedExit, Outcome, Settings, Stop, run};
use dslc::ir::{Block, Function, Inst, LoopRole, Number, Op, PublicType, Scalar, verify};
use dslc::report::Report;
use dslc::runner::Runner;
use dslc::{guards, lower, passes, target};
use fastrand::Rng;

const EXTREMES: [i64; 9] = [
    i64::MIN,
    i64::MIN + 1,
    -(1 << 62),
    1 << 32,
    1 << 61,
    1 << 62,
    (1 << 62) + 1,
    i64::MAX - 1,
    i64::MAX,
];
const LONGEST: usize = 40;

pub struct Kernel {
    text: String,
    written: Function,
    pub guarded: Function,
    pub report: Report,
}

/// Which runs without an error may deoptimize.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Deoptimizes {
    /// Only those with a scalar near the limits of its type.
    AtExtremes,
    Freely,
}

pub fn exposed(text: &str) -> Function {
    passes::expose_checks(&lower::for_test(text).kernels[0])
}

impl Kernel {
    pub fn new(text: &str) -> Self {
        let written = exposed(text);
        let mut observer = |pass: &'static str, f: &Function| {
            verify(f).unwrap_or_else(|error| panic!("after {pass}: {error}\n{text}\n{f}"));
        };
        let mut runner = Runner::new(&written, &target::SCALAR, &mut observer);
        passes::prepare(&mut runner);
        guards::place(&mut runner);
        let (guarded, mut report) = (runner.function, runner.report);
        report.finish();
        Self { text: text.into(), written, guarded, report }
    }

    /// The instructions outside conservative blocks and short edges, each with its loop depth.
    pub fn fast_code(&self) -> Vec<(&Inst, u32)> {
        fn visit<'a>(
            f: &'a Function,
            block: &'a Block,
            depth: u32,
            all: &mut Vec<(&'a Inst, u32)>,
        ) {
            for inst in f.insts(block) {
                if inst.as_loop().is_some_and(|lp| lp.info.role != LoopRole::Source) {
                    continue;
                }
                all.push((inst, depth));
                for inner in inst.blocks.iter().take(if inst.op == Op::Speculate { 1 } else { 2 }) {
                    visit(f, inner, depth + u32::from(inst.as_loop().is_some()), all);
                }
            }
        }
        let mut all = Vec::new();
        visit(&self.guarded, &self.guarded.body, 0, &mut all);
        all
    }

    /// The loop depth of each instruction of the fast code that `is_wanted` picks.
    pub fn depths(&self, is_wanted: impl Fn(&Op) -> bool) -> Vec<u32> {
        let code = self.fast_code().into_iter();
        code.filter(|(inst, _)| is_wanted(&inst.op)).map(|(_, depth)| depth).collect()
    }

    #[track_caller]
    pub fn expect(&self, holds: bool, what: &str) -> &Self {
        assert!(holds, "expected {what}\n{}\n{}", self.text, self.guarded);
        self
    }

    #[track_caller]
    pub fn has_checks(&self, count: usize) -> &Self {
        let found = self.depths(|op| matches!(op, Op::Check(_))).len();
        self.expect(found == count, &format!("{count} checks in the fast code"))
    }

    #[track_caller]
    pub fn has_guards_at(&self, depths: &[u32]) -> &Self {
        self.expect(self.depths(|op| *op == Op::Guard) == depths, &format!("guards at {depths:?}"))
    }

    /// Runs on random arguments. Those that give no error are tried again with each array cut short
    /// at each length, and with each guard failing. Returns how many gave no error.
    pub fn agrees_on(&self, rounds: u32, deoptimizes: Deoptimizes) -> u32 {
        let (mut rng, mut successes) = (Rng::with_seed(1), 0);
        for round in 0..rounds {
            let is_extreme = round % 4 == 3;
            let deoptimizes = if is_extreme { Deoptimizes::Freely } else { deoptimizes };
            let arguments = self.arguments(&mut rng, is_extreme);
            let Some(outcome) = self.compare(&arguments, None, deoptimizes) else { continue };
            successes += u32::from(outcome.result.is_ok());
            if outcome.result.is_ok() && successes <= 4 {
                self.cut_short(&arguments, deoptimizes);
                self.fail_guards(&arguments, &outcome);
            }
        }
        successes
    }

    #[track_caller]
    pub fn agrees(&self, deoptimizes: Deoptimizes) -> &Self {
        self.expect(self.agrees_on(160, deoptimizes) >= 4, "some runs without an error")
    }

    fn cut_short(&self, arguments: &[Argument], deoptimizes: Deoptimizes) {
        for (position, argument) in arguments.iter().enumerate() {
            let Argument::Array(elements) = argument else { continue };
            for len in 0..elements.len() {
                let mut shorter = arguments.to_vec();
                shorter[position] = Argument::Array(elements[..len].to_vec());
                self.compare(&shorter, None, deoptimizes);
            }
        }
    }

    fn fail_guards(&self, arguments: &[Argument], outcome: &Outcome) {
        let each = outcome.guard_visits.iter().enumerate().flat_map(|(guard, &visits)| {
            (1..=visits.min(3)).map(move |visit| ForcedExit { guard: Some(guard), visit })
        });
        for exit in each.chain([ForcedExit { guard: None, visit: 1 }]) {
            self.compare(arguments, Some(exit), Deoptimizes::Freely);
        }
    }

    /// The guarded kernel's outcome, unless the kernel as written runs for too long.
    pub fn compare(
        &self,
        arguments: &[Argument],
        forced_exit: Option<ForcedExit>,
        deoptimizes: Deoptimizes,
    ) -> Option<Outcome> {
        let limited = |step_limit| Settings { step_limit, forced_exit, ..Settings::default() };
        let expected = run(&self.written, arguments, &limited(10_000));
        if expected.result == Err(Stop::StepLimit) {
            return None;
        }
        let found = run(&self.guarded, arguments, &limited(1_000_000));
        let is_same = (&found.result, &found.arguments, &found.written)
            == (&expected.result, &expected.arguments, &expected.written);
        let is_fast = found.deoptimizations == 0 || found.result.is_err();
        if !is_same || !(is_fast || deoptimizes == Deoptimizes::Freely) {
            let show = |argument: &Argument| match argument {
                Argument::Scalar(number) => number.to_string(),
                Argument::Array(elements) => format!("[{} elements]", elements.len()),
            };
            let shown: Vec<String> = arguments.iter().map(show).collect();
            let (what, count) = (&expected.result, found.deoptimizations);
            let found = format!("{:?} after {count} deoptimizations", found.result);
            self.expect(false, &format!("{what:?} for {shown:?} and {forced_exit:?}, not {found}"));
        }
        Some(found)
    }

    /// Small numbers, and lengths that often fit a shape made of them.
    fn arguments(&self, rng: &mut Rng, is_extreme: bool) -> Vec<Argument> {
        let (mut product, common) = (1_i64, rng.usize(..14));
        let style = rng.u8(..4);
        let params = self.written.signature.params.iter();
        let argument = |param: &dslc::ir::Param| {
            let ty = param.ty.scalar();
            if param.array.is_none() {
                let small = rng.i64(if param.ty == PublicType::Index { 0..7 } else { -3..7 });
                let extreme = EXTREMES[rng.usize(..EXTREMES.len())];
                product = product.saturating_mul(small.max(0));
                let number = if is_extreme && rng.bool() { extreme } else { small };
                return Argument::Scalar(Number::int(ty, number.into()));
            }
            let len = match style {
                0 => rng.usize(..LONGEST),
                1 => common + rng.usize(..3),
                2 => common,
                _ => product.min(LONGEST as i64) as usize,
            };
            let least = if ty.is_signed() { -1 } else { 0 };
            let most = if ty == Scalar::Bool { 2 } else { 6 };
            Argument::Array((0..len).map(|_| Number::int(ty, rng.i128(least..most))).collect())
        };
        params.map(argument).collect()
    }
}

pub fn integers(ty: Scalar, elements: &[i128]) -> Argument {
    Argument::Array(elements.iter().map(|&element| Number::int(ty, element)).collect())
}
