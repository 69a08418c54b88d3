use dslc_dsl::typed::{Block, ExprKind, StatementKind};
use dslc_dsl::{LoopHints, Span, Unroll, Vectorize, WidthKind};

use super::*;

fn before_loop(pragmas: &str) -> String {
    format!("const FOUR: u8 = 4;\n{}", in_kernel(&format!("{pragmas}\nfor i in 0..n {{}}")))
}

#[track_caller]
fn hints(pragmas: &str) -> LoopHints {
    match &accept(&before_loop(pragmas)).functions[0].body.statements[0].kind {
        StatementKind::Loop(found) => LoopHints { span: Span::default(), ..found.hints },
        other => panic!("{other:?}"),
    }
}

#[test]
fn one_has_three_meanings() {
    let none = LoopHints::default();
    let off = LoopHints { vectorize: Some(Vectorize::Disable), ..none };
    let lanes = |width, kind| LoopHints {
        vectorize: Some(Vectorize::Enable),
        width,
        width_kind: Some(kind),
        ..none
    };
    assert_eq!(hints("#pragma clang loop vectorize(enable) vectorize_width(1)"), off);
    assert_eq!(hints("#pragma loop vectorize(disable) vectorize_width(1, fixed)"), off);
    assert_eq!(hints("#pragma vectorize_width_1"), lanes(Some(1), WidthKind::Fixed));
    assert_eq!(hints("#pragma loop vectorize_width_1"), lanes(Some(1), WidthKind::Fixed));
    assert_eq!(
        hints("#pragma loop vectorize_width(1, scalable)"),
        lanes(Some(1), WidthKind::Scalable)
    );
    assert_eq!(hints("#pragma loop vectorize_width(FOUR)"), lanes(Some(4), WidthKind::Fixed));
    assert_eq!(hints("#pragma loop vectorize_width(scalable)"), lanes(None, WidthKind::Scalable));
    assert_eq!(
        hints("#pragma loop interleave(enable) interleave_count(1)").interleave,
        Some(false)
    );
}

#[test]
fn stacked_lines_merge() {
    let found = hints(
        "#pragma clang loop vectorize(assume_safety) interleave_count(FOUR) // why
         #pragma loop vectorize_predicate(disable), distribute(enable)
         #pragma unroll 8
         #pragma nounroll_and_jam",
    );
    let expected = LoopHints {
        vectorize: Some(Vectorize::AssumeSafety),
        interleave: Some(true),
        interleave_count: Some(4),
        predicate: Some(false),
        distribute: Some(true),
        unroll: Some(Unroll::Count(8)),
        unroll_and_jam: Some(Unroll::Disable),
        ..LoopHints::default()
    };
    assert_eq!(found, expected);
    assert_eq!(hints("#pragma unroll").unroll, Some(Unroll::Enable));
    assert_eq!(hints("#pragma loop unroll(full)").unroll, Some(Unroll::Full));
    assert_eq!(hints("#pragma unroll_and_jam(FOUR)").unroll_and_jam, Some(Unroll::Count(4)));
}

#[test]
fn each_wrong_pragma_draws_one_diagnostic() {
    for (pragmas, expected) in [
        ("#pragma loop vectorize(enable)\n#pragma loop vectorize(enable)", "given twice"),
        ("#pragma loop vectorize_width(4) vectorize_width_1", "given twice"),
        ("#pragma unroll\n#pragma nounroll", "given twice"),
        ("#pragma loop vectorize(disable) vectorize_width(4)", "contradicts `vectorize`"),
        ("#pragma loop vectorize(disable) vectorize_width_1", "contradicts `vectorize`"),
        ("#pragma loop interleave(disable) interleave_count(2)", "contradicts `interleave`"),
        ("#pragma loop unroll(full) unroll_count(2)", "contradicts `unroll`"),
        ("#pragma loop vectorise(enable)", "did you mean `vectorize`?"),
        ("#pragma loop vectorize(on)", "takes `enable`, `disable` or `assume_safety`"),
        ("#pragma loop vectorize_width(3)", "a power of two from 1 to 64"),
        ("#pragma loop vectorize_width(128)", "a power of two from 1 to 64"),
        ("#pragma loop interleave_count(17)", "a number from 1 to 16"),
        ("#pragma loop interleave_count(n)", "not an integer constant"),
        ("#pragma loop interleave_count(-1)", "expected an option"),
        ("#pragma nounroll 2", "takes nothing after it"),
        ("#pragma clang loop", "needs options"),
        ("#pragma omp simd", "unknown pragma"),
        ("#pragma unroll\nlet z = 1;", "no loop follows this pragma"),
        ("{\n#pragma unroll\n}", "no loop follows this pragma"),
        ("#pragma loop pipeline(disable)", "warning: `pipeline` has no effect"),
        ("#pragma loop pipeline_initiation_interval(2)", "has no effect"),
        ("#pragma loop licm(disable)", "warning: `licm` has no effect"),
        ("#pragma fp quick", "unknown floating-point word `quick`"),
        ("#pragma clang fp contract(maybe)", "unknown option of `#pragma clang fp`"),
        ("let z = 1;\n#pragma fp fast", "must start its block"),
    ] {
        one(&before_loop(pragmas), expected);
    }
    one("#pragma unroll\nkernel k() {}", "no loop follows this pragma");
}

/// The flags of each statement that is not a block, in order.
fn flags_in(block: &Block, found: &mut Vec<String>) {
    for statement in &block.statements {
        match &statement.kind {
            StatementKind::Expr(expr) | StatementKind::Assign { value: expr, .. } => {
                match &expr.kind {
                    ExprKind::Block(inner) => flags_in(inner, found),
                    _ => found.push(expr.flags.to_string()),
                }
            }
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn flags_follow_the_source_text() {
    let program = accept(
        "fn early() { _ = 1.0; }
        #pragma fp strict nsz
        kernel k() {
            early();
            fp(nnan ninf) { _ = 1.0; fp(no_nsz) { _ = 1.0; } _ = 1.0; }
            {
                #pragma clang fp reassociate(on) contract(fast) reciprocal(on)
                #pragma clang fp contract(off)
                _ = 1.0;
            }
            fp(algebra no_afn) { _ = 1.0; }
            fp(default) { _ = 1.0; }
            _ = 1.0;
        }",
    );
    let mut found = Vec::new();
    program.functions.iter().for_each(|function| flags_in(&function.body, &mut found));
    let expected = [
        "reassoc contract",
        "nsz",
        "nnan ninf nsz",
        "nnan ninf",
        "nnan ninf nsz",
        "reassoc nsz arcp",
        "fast no_afn",
        "reassoc contract",
        "nsz",
        // The copy of `early` that the strict kernel calls.
        "strict",
    ];
    assert_eq!(found, expected);
}

#[test]
fn every_set_of_flags_prints_as_words_that_give_it_back() {
    for flags in (0..=u8::MAX).map(FpFlags::from_bits_retain) {
        assert_eq!(FpFlags::empty().apply_words(&flags.to_string()), Ok(flags));
    }
}
