//! `run` and `bench`.

use std::fs;

use dslc_runtime::Isa;
use npyz::{NpyFile, Order, WriteOptions, WriterBuilder};

use crate::{Folder, assert_mentions};

const MIXED: &str = "\
kernel mixed(n: index, on: bool, bias: i8, x: &[i16; n, 2], at: &mut [index; n]) -> (i64, bool) {
    let mut sum = bias as i64;
    for i in 0..n {
        at[i] = n - i;
        sum += x[i, 0] as i64 * x[i, 1] as i64;
    }
    (sum, !on)
}
";

#[test]
fn every_tier_and_the_interpreter_take_arguments_by_position_or_name() {
    let folder = Folder::new();
    folder.write("mixed.dsl", MIXED);
    let tiers = Isa::ALL.iter().filter(|&&isa| isa.is_available() && isa != Isa::Portable);
    for how in tiers.map(|isa| format!("--isa {isa}")).chain(["--interpret".to_owned()]) {
        let out =
            folder.run(&format!("dslc run mixed.dsl mixed x=[[1,2],[-3,4]] 2 true -5 {how}")).ok();
        assert_eq!(out, "at = [2, 1]\nresult.0 = -15\nresult.1 = false\n", "{how}");
    }
}

#[test]
fn native_code_and_the_interpreter_give_one_message() {
    let folder = Folder::new();
    let message = "blas.dsl:4: subscript 2 is out of range for `x`, whose length is 2";
    folder.run("dslc run blas.dsl saxpy 1 [1,2] [0;3]").fails(1, &[message]);
    folder.run("dslc run blas.dsl saxpy 1 [1,2] [0;3] --interpret").fails(1, &[message]);
}

#[test]
fn numbers_keep_their_sign_in_arguments_and_in_messages() {
    let folder = Folder::new();
    assert_eq!(folder.run("dslc run blas.dsl saxpy -inf [1] [1] --interpret").ok(), "y = [-inf]\n");
    assert_eq!(folder.run("dslc run blas.dsl saxpy -5e-1 [1] [1] --interpret").ok(), "y = [0.5]\n");
    folder.write("get.dsl", "kernel get(u: u64, i: i64, x: &[u8]) -> u8 { x[u] + x[i] }");
    for how in ["--interpret", "--isa=scalar"] {
        let run = |u: u64, i: i64| folder.run(&format!("dslc run get.dsl get {u} {i} [1] {how}"));
        run(u64::MAX, 0).fails(1, &["subscript 18446744073709551615 is"]);
        run(0, -1).fails(1, &["subscript -1 is"]);
    }
}

#[test]
fn wrong_arguments_are_named() {
    let folder = Folder::new();
    folder.write("mixed.dsl", MIXED);
    for (call, words) in [
        ("blas.dsl axpy", "saxpy, dot"),
        ("blas.dsl dot [1]", "no argument for `y`"),
        ("blas.dsl dot [1] [1] [1]", "too many"),
        ("blas.dsl dot x=[1] x=[1]", "twice"),
        ("blas.dsl dot z=[1]", "no parameter `z`"),
        ("blas.dsl dot 1 [1]", "`1` is no list"),
        ("blas.dsl dot [1,,2] [1]", "no value of type f32"),
        ("blas.dsl dot [0;99999999999] [1]", "no length"),
        ("blas.dsl dot [1] [1] --save y=y.npy", "the outputs are: result"),
        ("blas.dsl dot [1] [1] --isa portable", "only cargo"),
        ("mixed.dsl mixed -1", "`-1` is no value of type index"),
        ("mixed.dsl mixed bias=128", "`128` is no value of type i8"),
    ] {
        folder.run(&format!("dslc run {call}")).fails(2, &[words]);
    }
}

fn npy(values: [f64; 6], order: Order) -> Vec<u8> {
    let mut bytes = Vec::new();
    let options = WriteOptions::<f64>::new().default_dtype().shape(&[2, 3]).order(order);
    let mut writer = options.writer(&mut bytes).begin_nd().unwrap();
    writer.extend(values).unwrap();
    writer.finish().unwrap();
    bytes
}

#[test]
fn any_byte_but_zero_in_a_npy_file_is_true() {
    let folder = Folder::new();
    folder.write("flags.dsl", "kernel last(m: &[bool]) -> u8 { m[1] as u8 + m[2] as u8 }");
    let header = "{'descr': '|b1', 'fortran_order': False, 'shape': (3,), }\n";
    let length = (header.len() as u16).to_le_bytes();
    folder.write(
        "m.npy",
        [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), &[0, 255, 2]].concat(),
    );
    assert_eq!(folder.run("dslc run flags.dsl last m.npy").ok().trim_end(), "result = 2");
}

#[test]
fn npy_files_keep_their_shape_and_lose_no_digit() {
    let folder = Folder::new();
    folder.write("x.npy", npy([1.0, 4.0, 2.0, 5.0, 3.0, 6.0], Order::Fortran));
    folder.write("y.npy", npy([0.5; 6], Order::C));
    assert_eq!(folder.run("dslc run blas.dsl saxpy 1 x.npy y.npy --save y=out.npy").ok(), "");
    let saved = fs::read(folder.path("out.npy")).unwrap();
    let file = NpyFile::new(&saved[..]).unwrap();
    assert_eq!(file.shape(), [2, 3]);
    assert_eq!(file.into_vec::<f32>().unwrap(), [1.5, 2.5, 3.5, 4.5, 5.5, 6.5]);

    folder.write("x.npy", npy([0.1; 6], Order::C));
    folder.run("dslc run blas.dsl dot x.npy y.npy").fails(1, &["x.npy", "f64 0.1", "astype"]);
    folder.write("x.npy", &saved[..saved.len() - 1]);
    folder.run("dslc run blas.dsl dot x.npy y.npy").fails(1, &["cannot read `x.npy`"]);
}

#[test]
fn an_argument_with_rows_must_have_those_of_its_parameter() {
    let folder = Folder::new();
    let kernels = "kernel last(m: index, n: index, a: &[f32; m, n]) -> f32 { a[m - 1, 0] }
        kernel padded(s: index, a: &[f32; 2 stride s, 2]) -> f32 { a[1, 0] }";
    folder.write("k.dsl", kernels);
    folder.write("a.npy", npy([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], Order::C));
    for call in ["last 2 3 a.npy", "last 2 3 [1,2,3,4,5,6]", "last 2 3 [[4;3];2]", "padded 3 a.npy"]
    {
        assert_eq!(
            folder.run(&format!("dslc run k.dsl {call} --interpret")).ok(),
            "result = 4.0\n"
        );
    }
    for (call, words) in [
        ("last 3 2 a.npy", "shape [2, 3], but the kernel declares [3, 2]"),
        ("last 2 3 [[1,2],[3,4],[5,6]]", "shape [3, 2]"),
        ("last 2 3 [[[1,2,3],[4,5,6]]]", "shape [1, 2, 3]"),
        ("last 2 3 [[1,2],[3,4,5,6]]", "differ"),
        ("last 2 3 [[1,2,3],[4,5,6]", "lacks a `]`"),
        ("padded 2 a.npy", "declares [2 stride 2, 2]"),
    ] {
        for command in ["run", "bench"] {
            folder.run(&format!("dslc {command} k.dsl {call}")).fails(2, &[words]);
        }
    }
}

#[test]
fn tune_prints_pragmas_that_select_its_candidates() {
    let folder = Folder::new();
    let text = "kernel double(x: &mut [f32]) {\n\nfor i in 0..x.len() { x[i] *= 2.0; } }";
    folder.write("one.dsl", text);
    let json =
        |line: &str| serde_json::from_str::<serde_json::Value>(&folder.run(line).ok()).unwrap();
    let tuning = &json("dslc tune one.dsl --sizes 100 --format json")[0];
    let candidates = tuning["candidates"].as_array().unwrap();
    assert!(candidates.len() > 5, "{tuning}");
    assert_eq!(candidates[0]["speed_up"], 1.0);
    for plan in candidates[1..].iter().map(|candidate| &candidate["plans"][0]) {
        folder.write(
            "forced.dsl",
            text.replace("\n\n", &format!("\n{}\n", plan["pragma"].as_str().unwrap())),
        );
        let isa = tuning["isa"].as_str().unwrap();
        let entry = &json(&format!("dslc explain forced.dsl --isa {isa} --format json"))[0];
        for key in ["line", "width", "interleave"] {
            assert_eq!(entry[key], plan[key], "{plan}");
        }
    }

    folder.write("never.dsl", "kernel never(x: &[u8]) { require x.len() == 777; }");
    folder.run("dslc tune never.dsl").fails(1, &["no made-up input suits never"]);
}

#[test]
fn bench_finds_inputs_that_fit() {
    let folder = Folder::new();
    let others = "
        kernel grey(rgb: &[u8], out: &mut [u8]) {
            require rgb.len() == 3 * out.len();
            for i in 0..out.len() { out[i] = rgb[3 * i + 1]; }
        }
        kernel echo(delay: index, x: &mut [f32]) { for i in delay..x.len() { x[i] += x[i - delay]; } }
        kernel pairs(z: &[f32], p: &mut [f32]) { for i in 0..p.len() { p[i] = z[2 * i + 1]; } }
        kernel never(x: &[u8]) { require x.len() == 777; }";
    folder.write("all.dsl", MIXED.to_owned() + others);
    let ran = folder.run("dslc bench all.dsl --sizes 100");
    let inputs =
        ["(n=100, on=true, bias=100, x[200], at[100])", "(rgb[300], out[100])", "not timed"];
    assert_mentions(&ran.out, &inputs);
    assert_mentions(&ran.out, &["(delay=16, x[100])", "elements/ns", "1.00x", "deoptimizations"]);
    assert_mentions(&ran.out, &["(z[200], p[100])"]);
    ran.fails(1, &["no made-up input suits never"]);
}
