//! Structs, halves, complex numbers and inferred extents, through each interface.

use crate::{Folder, assert_mentions};

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("records.dsl", include_str!("records.dsl"));
    folder
}

#[test]
fn from_c_and_cpp_by_way_of_an_ir_file() {
    let folder = folder();
    folder.write("main.c", include_str!("records.c"));
    folder.run("dslc build records.dsl -o records.ir").ok();
    let header = folder.run("dslc build records.ir --emit header").ok();
    assert_eq!(header, folder.run("dslc build records.dsl --emit header").ok());
    folder.write("records.h", header);
    folder.run("dslc build records.ir --emit staticlib").ok();
    for compiler in ["cc -std=c11", "c++ -std=c++17 -x c++", "cc -std=c99"] {
        folder.run(&format!("{compiler} -Wall -Wextra -Wpedantic -Werror -c main.c")).ok();
    }
    folder
        .run("cc -std=c99 -fpack-struct -c main.c -o packed.o")
        .fails(1, &["dslc_layout_of_records_Record"]);
    folder.run("cc main.o librecords.a -lm").ok();
    for tier in ["avx512", "avx2", "scalar"] {
        crate::Ran::of(folder.command("./a.out").env("DSLC_ISA", tier)).ok();
    }
}

#[test]
fn from_standalone_rust() {
    let folder = folder();
    folder.run("dslc build records.dsl --standalone --isa scalar -o records.rs").ok();
    let main = "#![deny(warnings)]
        mod records;
        use records::*;
        fn pick<T: LastType<usize>>(x: &[T]) -> T { last(x, LIMIT).0 }
        fn main() {
            let (eps, mut r, mut calls) = (0.25, [Record { value: 1.0, ..FIRST }], 0);
            let (result, counts) = update(r[0], &mut r, &mut calls);
            let records = [FIRST, Record { value: 2.5, pair: [-2, 1], ..FIRST }];
            assert_eq!(result, Result { int: Complex { re: 1.0, im: eps }, records });
            assert_eq!((counts, calls, pick(&[1u8, 2, 3, 4])), ([1, 3], 1, 4));
        }";
    folder.write("main.rs", main);
    folder.run("rustc --edition=2021 main.rs").ok();
    folder.run("./main").ok();
}

const BY: &str = "{value:2,tag:0,pair:[0,5],half:1}";
const UPDATED: &str = "[Record { tag: 3, value: 7.5, pair: [-1, 4], half: 0.099975586 }]";

#[test]
fn values_are_written_as_they_are_shown() {
    let folder = folder();
    for how in ["--interpret", "--isa=scalar"] {
        let run = |call: &str| folder.run(&format!("dslc run records.dsl {call} {how}")).ok();
        let out = run(&format!("update {BY} [(3,0.5,[-1,0],0.1)]"));
        assert_mentions(
            &out,
            &[&format!("r = {UPDATED}\ncalls = 1\n"), "{ int: 2.0+0.25i, rec", "result.1 = [1, 3]"],
        );
        assert_eq!(
            run("turn 1i 1.5 [1-2i,3,1e-1j]"),
            "y = [2.0+1.0i, 0.0+3.0i, -0.1+0.0i]\nresult = 1.5\n"
        );
    }
    let run = |call: &str| folder.run(&format!("dslc run records.dsl {call} --interpret"));
    assert_mentions(
        &run(&format!("update {BY} {}", UPDATED.replace(' ', ""))).ok(),
        &["value: 14.5"],
    );
    assert_eq!(run("mix [1,0,10] [[[1,2,3]],[[4,5,6]]] [100]").ok(), "grey = [131, 164]\n");
    for (call, words) in [
        ("update {tag:1}", "lacks the field `value`"),
        ("update {size:1}", "no further field `size`"),
        ("update (1,2,[3],4)", "the field `pair` is a [i16; 2]"),
        ("update 1", "`1` is no `Record`"),
        ("turn 1+i", "no value of type Complex<f32>"),
        ("mix [1,0,10] [[1,2],[3,4],[5,6]]", "an element is a [u8; 3]"),
        ("mix [1,0,10]", "px: &[[u8; 3]; m, n]"),
    ] {
        run(call).fails(2, &[words]);
    }
}

#[test]
fn structured_and_complex_npy_files() {
    let folder = folder();
    let run = |call: &str| folder.run(&format!("dslc run records.dsl {call} --interpret"));
    run(&format!("update {BY} [(3,0.5,[-1,0],0.1)] --save r=r.npy")).ok();
    let saved = std::fs::read(folder.path("r.npy")).unwrap();
    assert_mentions(
        &String::from_utf8_lossy(&saved),
        &["('tag', '|u1'), ('', '|V3'), ('value', '<f4'), ('pair', '<i2', (2,))"],
    );
    assert_mentions(&run("update (0,0,[0,5],0) r.npy").ok(), &[UPDATED]);

    // Packed, in another order, and of other types.
    let header = "{'descr': [('value', '>f8'), ('pair', '|i1', (2,)), ('half', '<f4'), ('tag', '|u1')], \
        'fortran_order': False, 'shape': (1,), }\n";
    let start =
        [&b"\x93NUMPY\x01\0"[..], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat();
    let packed = |half: f32| {
        [&start[..], &0.5_f64.to_be_bytes(), &[255, 0], &half.to_le_bytes(), &[3]].concat()
    };
    folder.write("p.npy", packed(0.099975586));
    assert_mentions(&run(&format!("update {BY} p.npy")).ok(), &[UPDATED]);
    folder.write("p.npy", packed(0.1));
    run(&format!("update {BY} p.npy")).fails(1, &["no value of type f16"]);
    run("turn 1 1 p.npy").fails(1, &["cannot stand for Complex<f32>"]);

    run("turn 1i 0 [1+2i] --save y=y.npy").ok();
    assert_mentions(&run("turn 1i 0 y.npy").ok(), &["y = [-1.0-2.0i]"]);
}

#[test]
fn bench_makes_up_records_and_extents() {
    let out = folder().run("dslc bench records.dsl mix --isa scalar --sizes 64").ok();
    assert_mentions(&out, &["(weights, px[64], row[8], grey[64])"]);
}
