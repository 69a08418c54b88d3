//! The forms that later passes count on.

use dslc::ir::{Block, FpFlags, Inst, Op, text::mnemonic};
use dslc_dsl::Sources;

use super::*;

fn lowered(text: &str) -> Function {
    dslc::lower::for_test(text).kernels.remove(0)
}

/// The operations on floats, in order.
fn float_operations(function: &Function) -> impl Iterator<Item = &Inst> {
    let is_float = |inst: &&Inst| inst.results.iter().any(|&value| function.elem(value).is_float());
    function.walk(&function.body).filter(is_float).filter(|inst| !matches!(inst.op, Op::View(_)))
}

#[test]
fn fences_mark_names_parentheses_and_updates() {
    for (statement, expected) in [
        ("s += a * b;", "mul add fence.update"),
        ("s = s + a * b;", "mul add fence.update"),
        ("s = (s + a);", "add fence.parentheses fence.update"),
        ("s = a * b + a;", "mul add fence.name"),
        ("let t = a * b;", "mul fence.name"),
        ("y[1] = y[0] + a;", "add fence.update"),
        ("y[0] = a; y[1] = a + b;", "fence.name add fence.name"),
        ("twice(a * b) + a;", "mul fence.name add fence.name add"),
        ("1.0 / sqrt(a) + fp(fast) { a * b };", "sqrt div mul add"),
    ] {
        let function = lowered(&format!(
            "fn twice(x: f32) -> f32 {{ x + x }}
             kernel k(a: f32, b: f32, mut s: f32, y: &mut [f32]) {{ {statement} }}"
        ));
        let found: Vec<_> = float_operations(&function).map(|inst| mnemonic(&inst.op)).collect();
        assert_eq!(found.join(" "), expected, "{statement}");
    }
}

#[test]
fn a_helper_keeps_its_own_flags_and_mul_add_stays_whole() {
    let function = lowered(
        "fn plain(x: f32) -> f32 { x - 1.0 }
        #pragma fp fast
        kernel k(x: f32) -> f32 { mul_add(plain(x), x * x, x) }",
    );
    let flags = |op| float_operations(&function).find(|inst| inst.op == op).unwrap().flags;
    assert_eq!(flags(Op::Sub), FpFlags::DEFAULT_MODE);
    assert_eq!(flags(Op::Mul), FpFlags::all());
    assert_eq!(flags(Op::MulAdd), FpFlags::all() - FpFlags::REASSOC - FpFlags::ALGEBRA);
}

#[test]
fn an_exits_condition_is_the_loops_stop() {
    for (body, carried) in [
        ("if x[i] < 0 { break; } let mut t = x[i]; t += 1; s += t;", 1),
        ("if x[i] < 0 { return i; }", 0),
    ] {
        let text = format!(
            "kernel k(x: &[i32]) -> index {{ let mut s = 0; for i in 0..9 {{ {body} }} 0 }}"
        );
        let function = lowered(&text);
        let found = function.walk(&function.body).find_map(Inst::as_loop).unwrap();
        assert_eq!(function.def(found.stop).unwrap().op, Op::Lt);
        assert_eq!(found.carried.len(), carried);
        let branches = function.walk(found.body).filter(|inst| matches!(inst.op, Op::If { .. }));
        assert_eq!(branches.map(|inst| inst.results.len()).sum::<usize>(), carried);
    }
}

fn depth(function: &Function, block: &Block) -> usize {
    let blocks = function.insts(block).flat_map(|inst| &inst.blocks);
    blocks.map(|inner| 1 + depth(function, inner)).max().unwrap_or(0)
}

#[test]
fn long_runs_of_exits_and_arms_stay_shallow() {
    let exits: String = (1..300)
        .map(|k| {
            format!(
                "let r{k} = &r{}[1..]; let t{k} = [r{k}[0]]; if t{}[0] == n {{ return {k}; }}",
                k - 1,
                k / 2
            )
        })
        .collect();
    let arms: String =
        (0..300).map(|k| format!("if n == {k} {{ return 2 * {k}; }} else ")).collect();
    let tests: String = (0..300).map(|k| format!("r0[{k}] >= 0 && ")).collect();
    for body in
        [format!("let t0 = [0]; {exits} 0"), arms + "{ 0 }", format!("({tests} true) as i32 * 200")]
    {
        let function = lowered(&format!("kernel k(n: i32, r0: &[i32]) -> i32 {{ {body} }}"));
        assert!(depth(&function, &function.body) < 16);
        assert_eq!(Kernel::expose(&function).show(&[&[100], &(0..300).collect::<Vec<_>>()]), "200");
    }
}

#[test]
fn library_code_is_strict_and_stands_at_the_users_call() {
    let library = "fn exp_f32(x: f32) -> f32 {
        if !assume_no_nan() && is_nan(x) { return x; }
        if unlikely(x > 80.0) { return x * x; }
        x + x
    }";
    let has_nan_test = |words: &str| {
        let mut sources = Sources::new();
        let text = format!("#pragma fp {words}\nkernel k(x: f32) -> f32 {{\nexp(x)\n}}");
        let root = sources.add("test.dsl", Some(text));
        let settings = dslc_dsl::Settings {
            fp: FpFlags::all(),
            library: &[("exp.dsl", library)],
            interpreter: None,
        };
        let checked = dslc_dsl::check(&mut sources, root, settings, &mut |_, _| Err(String::new()));
        let module = dslc::lower::lower(&checked.program.unwrap(), &sources);
        assert_eq!(module.files, ["test.dsl"]);
        let function = &module.kernels[0];
        let insts: Vec<_> = function.walk(&function.body).collect();
        assert!(insts.iter().all(|inst| (inst.span.file, inst.span.line) == (0, 3)));
        assert!(insts.iter().all(|inst| inst.flags.is_empty() || matches!(inst.op, Op::Fence(_))));
        assert!(insts.iter().any(|inst| inst.op == Op::If { rare: true }));
        insts.iter().any(|inst| inst.op == Op::Ne)
    };
    assert!(has_nan_test("fast no_nnan"));
    assert!(!has_nan_test("fast"));
}
