//! Each test gives one pass some IR, and holds the IR that comes out.
//!
//! `UPDATE_EXPECT=1 cargo test -p dslc --test ir passes` rewrites what is expected.

use dslc::ir::text::{Renumbered, read_dump};
use dslc::ir::{Function, verify};
use dslc::passes::{count_loops, divide, hoist, narrow, remove_dead_code, simplify};
use dslc::report::Report;
use dslc::runner::Runner;
use dslc::{legalize, target};
use expect_test::{Expect, expect};

/// Each body has the arrays `x: &[u8]` as `a0` and `y: &mut [u8]` as `a1`, and takes an `index`.
const DECLARATIONS: &str = r#"kernel "k" {
  array a0 "x" u8 shared
  array a1 "y" u8 mutable
  param "n" index
  param "x" u8 a0
  param "y" u8 a1
  body (v0: i64) {
"#;

fn check(pass: impl FnOnce(&Function) -> Option<Function>, body: &str, expected: Expect) {
    let before = read_dump(&format!("{DECLARATIONS}{body}\n}}\n}}")).unwrap();
    let Some(after) = pass(&before) else { return expected.assert_eq("unchanged") };
    verify(&after).unwrap();
    let dump = Renumbered(&after).to_string();
    let lines = dump.strip_prefix(DECLARATIONS).unwrap().lines();
    let body: String =
        lines.filter_map(|line| line.strip_prefix("    ")).flat_map(|line| [line, "\n"]).collect();
    expected.assert_eq(&body);
}

#[test]
fn an_invariant_load_leaves_a_loop_behind_a_test_that_it_runs() {
    let body = "
        v1: i64 = loop 0:i64, v0, 1:i64 (v2: i64) {
          v3: u8 = load a0 0:i64
          store a1 v2, v3
          yield false:bool
        }";
    check(hoist::keeping_nests, body, expect!["unchanged"]);
    check(
        hoist::with_loads,
        body,
        expect![[r#"
        v1: bool = lt 0:i64, v0
        v2: i64 = if v1 {
          v3: u8 = load a0 0:i64
          v4: i64 = loop 0:i64, v0, 1:i64 (v5: i64) {
            store a1 v5, v3
            yield false:bool
          }
          yield v4
        } else {
          yield 0:i64
        }
    "#]],
    );
}

#[test]
fn a_store_is_forwarded_and_a_small_branch_becomes_a_minimum() {
    let body = "
        v1: u8 = load a0 v0
        store a1 v0, v1
        v2: u8 = load a1 v0
        v3: bool = lt v2, 9:u8
        if v3 {
          store a1 0:i64, v2
        } else {
          store a1 0:i64, 9:u8
        }";
    check(
        simplify::run,
        body,
        expect![[r#"
        v1: u8 = load a0 v0
        store a1 v0, v1
        v2: bool = lt v1, 9:u8
        v3: u8 = min v1, 9:u8
        store a1 0:i64, v3
    "#]],
    );
}

#[test]
fn a_carried_value_that_only_feeds_itself_is_dead() {
    let body = "
        v1: i64, v2: u8 = loop 0:i64, v0, 1:i64, 0:u8 (v3: i64, v4: u8) {
          v5: u8 = load a0 v3
          v6: u8 = add v4, v5
          store a1 v3, 1:u8
          store a1 v3, 2:u8
          yield false:bool, v6
        }";
    check(
        remove_dead_code::run,
        body,
        expect![[r#"
        v1: i64 = loop 0:i64, v0, 1:i64 (v2: i64) {
          store a1 v2, 2:u8
          yield false:bool
        }
    "#]],
    );
}

#[test]
fn an_induction_variable_is_computed_from_the_counter() {
    let body = "
        v1: i64, v2: i64 = loop 0:i64, v0, 1:i64, 5:i64 (v3: i64, v4: i64) {
          store a1 v4, 0:u8
          v5: i64 = add v4, 3:i64
          yield false:bool, v5
        }";
    check(
        count_loops::exactly,
        body,
        expect![[r#"
        v1: i64, v2: i64 = loop 0:i64, v0, 1:i64, 5:i64 (v3: i64, v4: i64) {
          v5: i64 = mul v3, 3:i64
          v6: i64 = add v5, 5:i64
          store a1 v6, 0:u8
          v7: i64 = add v6, 3:i64
          yield false:bool, v7
        }
        v8: i64 = mul v1, 3:i64
        v9: i64 = add v8, 5:i64
    "#]],
    );
}

#[test]
fn bytes_are_divided_by_a_product_in_sixteen_bits() {
    let body = "
        v1: i64 = loop 0:i64, v0, 1:i64 (v2: i64) {
          v3: u8 = load a0 v2
          v4: u8 = div v3, 7:u8
          store a1 v2, v4
          yield false:bool
        }";
    check(
        |f| divide::run(f, &mut Report::default()),
        body,
        expect![[r#"
        v1: i64 = loop 0:i64, v0, 1:i64 (v2: i64) {
          v3: u8 = load a0 v2
          v4: u16 = convert v3
          v5: u16 = mul_high v4, 9363:u16
          v6: u8 = convert v5
          store a1 v2, v6
          yield false:bool
        }
    "#]],
    );
}

#[test]
fn a_sum_whose_high_bits_are_unused_is_narrowed() {
    let body = "
        v1: i64 = loop 0:i64, v0, 1:i64 (v2: i64) {
          v3: u8 = load a0 v2
          v4: u32 = convert v3
          v5: u32 = add v4, 200:u32
          v6: u8 = convert v5
          store a1 v2, v6
          yield false:bool
        }";
    check(
        narrow::run,
        body,
        expect![[r#"
        v1: i64 = loop 0:i64, v0, 1:i64 (v2: i64) {
          v3: u8 = load a0 v2
          v4: u32 = convert v3
          v5: u8 = add v3, 200:u8
          v6: u32 = convert v5
          store a1 v2, v5
          yield false:bool
        }
    "#]],
    );
}

#[test]
fn a_long_vector_is_split_into_registers() {
    let on_neon = |f: &Function| {
        let observer = &mut |_, _: &Function| ();
        let mut run = Runner::new(f, &target::NEON, observer);
        legalize::stage(&mut run);
        Some(run.function)
    };
    let body = "
        v1: <32 x u8> = load a0 v0
        v2: <32 x u8> = add v1, 1:<32 x u8>
        store a1 v0, v2";
    check(
        on_neon,
        body,
        expect![[r#"
        v1: i64 = add v0, 16:i64
        v2: <16 x u8> = load a0 v0
        v3: <16 x u8> = load a0 v1
        v4: <16 x u8> = add v2, 1:<16 x u8>
        v5: <16 x u8> = add v3, 1:<16 x u8>
        store a1 v0, v4
        store a1 v1, v5
    "#]],
    );
}
