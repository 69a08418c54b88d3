use dslc::interpret::{self, Argument, Settings};
use dslc::ir::text::read;
use dslc::ir::{Module, Number, Scalar};
use dslc::lower::for_test;
use dslc::passes::expose_checks;
use fastrand::Rng;

/// Written by the first release. It stands for users' files, so it must never be written again.
const STORED: &str = include_str!("version_1.ir");

fn error_of(text: &str) -> String {
    read(text).expect_err(text).message
}

/// A kernel with a shared array `a0`, a mutable one `a1`, their views `v1` and `v2`, and `body`.
fn with_body(body: &str) -> String {
    format!(
        "dslc ir version 1\nfile \"f\"\nkernel \"k\" {{
           array a0 \"x\" f32 shared\n array a1 \"y\" f32 mutable
           param \"n\" index\n param \"x\" f32 a0\n param \"y\" f32 a1
           body (v0: i64) {{
             v1: [f32; 1] = view.whole a0\n v2: [f32; 1] = view.whole a1\n {body}
           }}\n}}"
    )
}

#[test]
fn a_stored_file_reads_prints_and_runs() {
    let module = read(STORED).unwrap();
    assert_eq!(module.to_string(), STORED);
    let bytes =
        |values: [i128; 3]| Argument::Array(values.map(|x| Number::int(Scalar::U8, x)).into());
    let row = Argument::Array([1f32, 2.0, 10.0, 4.0].map(Number::from).into());
    let m = Number::int(Scalar::I64, 1);
    let arguments = [Argument::Scalar(m), Argument::Scalar(3f32.into()), row, bytes([2, 5, 100])];
    let outcome =
        interpret::run(&expose_checks(&module.kernels[0]), &arguments, &Settings::default());
    assert_eq!(outcome.result, Ok(vec![7f32.into(), m]));
    assert_eq!(outcome.arguments[3], bytes([101, 41, 3]));
}

#[test]
fn callers_see_the_shapes_of_a_stored_file() {
    // Also written by the first release.
    let stored = include_str!("version_1_shapes.ir");
    let module = read(stored).unwrap();
    assert_eq!(module.to_string(), stored);
    let api = module.kernels[1].api();
    let extents = api.params.iter().map(|param| {
        Vec::from_iter(param.shape.iter().map(|axis| axis.extent.describe(api))).join(", ")
    });
    assert_eq!(Vec::from_iter(extents), ["", "", "", "h, w", "h / 2, w", ""]);
}

#[test]
fn no_file_reaches_past_a_field_or_writes_where_subscripts_meet() {
    let text = for_test(
        "struct R { flag: bool, bytes: [u8; 2], wide: u16 }
        kernel k(s: index, r: &mut [R], x: &mut [u8; 2 stride s]) { x[0] = r[0].bytes[1]; }",
    )
    .to_string();
    for (old, new, complaint) in [
        ("[bool; 1] = view.leaf a0 leaf(0)", "[bool; 1] = view.whole a0", "through their leaves"),
        ("view.leaf a0 leaf(0)", "view.leaf a0 leaf(2)", "lies in another array"),
        ("view.leaf a0 leaf(0)", "view.leaf a0 leaf(3)", "no such leaf"),
        ("strided(1)", "strided(1) shared", "not mutable"),
        ("\"r\" mutable_slice", "\"r\" slice", "not those for what the kernel takes"),
        ("\"wide\" \"\" u16", "\"wide\" \"\" u32", "not those for what the kernel takes"),
        ("\"wide\" \"\" u16", "\"wide\" \"\" \"R\"", "no such struct"),
        ("\"wide\"", "\"a: u8 } fn\"", "not a new name"),
    ] {
        let error = error_of(&text.replace(old, new));
        assert!(error.contains(complaint), "{new}: {error}");
    }
}

#[test]
fn reading_keeps_all_that_printing_was_given() {
    let details = |module: &Module| {
        let kernels = module.kernels.iter().map(|f| {
            let insts: Vec<_> =
                f.walk(&f.body).map(|inst| (inst.op.clone(), inst.flags, inst.span)).collect();
            (f.signature.clone(), f.arrays.clone(), f.failures.clone(), insts)
        });
        (module.files.clone(), kernels.collect::<Vec<_>>())
    };
    let corpus = [
        include_str!("../corpus/traps.dsl"),
        include_str!("../corpus/nest.dsl"),
        include_str!("../corpus/math.dsl"),
    ];
    for source in corpus.into_iter().chain([include_str!("sample.dsl")]) {
        let mut module = for_test(source);
        module.files[0] = "a \"file\"\\\n\r\0\u{85} // σ".into();
        let again = read(&module.to_string()).unwrap();
        assert_eq!(again.to_string(), module.to_string());
        assert_eq!(details(&again), details(&module));
    }
}

#[test]
fn floats_keep_their_bits() {
    let mut rng = Rng::with_seed(1);
    for ty in [Scalar::F32, Scalar::F64] {
        let infinity = Number::float(ty, f64::INFINITY).bits();
        let special = [0, 1, infinity, infinity - 1, infinity + 1, u64::MAX, 1 << (ty.bits() - 1)];
        let bits = special.into_iter().chain((0..2000).map(|_| rng.u64(..)));
        let mut module = for_test(&format!(
            "const T: [{ty}; 2] = [1.0; 2]; kernel k(i: index) -> {ty} {{ T[i] }}"
        ));
        module.kernels[0].arrays[0].storage =
            dslc::ir::Storage::Constant(bits.map(|bits| Number::from_bits(ty, bits)).collect());
        assert_eq!(read(&module.to_string()).unwrap().kernels[0].arrays, module.kernels[0].arrays);
    }
}

#[test]
fn other_versions_and_dumps_are_refused() {
    assert_eq!(
        error_of(&STORED.replacen("version 1", "version 12", 1)),
        "expected an IR version that this build reads, from 1 to 2, found `12`"
    );
    let dump = read(STORED).unwrap().kernels[0].to_string();
    assert!(error_of(&dump).starts_with("this is a dump after a pass, which cannot be built"));
}

#[test]
fn unsafe_or_malformed_code_is_refused() {
    read(&with_body("v3: f32 = view.get v1, v0\n view.set v2, v0, v3")).unwrap();
    let a_loop = |head: &str| format!("v3: i64 = loop {head} (v4: i64) {{\n yield false:bool\n }}");
    read(&with_body(&a_loop("0:i64, v0, 1:i64 width(64)"))).unwrap();
    let nested = "if true:bool {\n".repeat(100_000);
    for (body, complaint) in [
        ("v3: f32 = load a0 v0", "expected an operation of source form"),
        ("guard true:bool {\n}", "expected an operation of source form"),
        ("v3: <4 x f32> = splat 1:f32", "expected a scalar type"),
        ("view.set v1, v0, 1:f32", "the array is not mutable"),
        ("v3 in [0, 1]: i64 = neg v0", "expected `:`"),
        // A file cannot claim that iterations are independent: the block must come next.
        (&a_loop("0:i64, v0, 1:i64 independent"), "a loop's block takes the counter"),
        (
            "v3: [f32; 1] = view.slice v1, v0, v0\n view.set v3, v0, 1:f32",
            "the array is not mutable",
        ),
        ("v3: [f32; 1] = view.whole a7", "no such array"),
        ("v3: [f64; 1] = view.whole a0", "cannot take () to ([f64; 1])"),
        ("v3: f32 = view.get v1", "cannot take ([f32; 1]) to (f32)"),
        ("v3: [f32; 1] = select true:bool, v2, v1", "cannot take"),
        ("v3: i64 = add v0, v9", "v9 is not in scope"),
        ("v0: i64 = neg v0", "v0 is defined twice"),
        ("v3: i8 = neg 128:i8", "a constant that fits its type"),
        (
            "if true:bool {\n v3: i64 = neg v0\n } else {\n }\n v4: i64 = neg v3",
            "v3 is not in scope",
        ),
        ("check e0 true:bool", "no such failure"),
        ("yield v0", "the body must yield the results"),
        (&a_loop("0:i64, v0, 2:i64"), "the step must be the constant 1"),
        (&a_loop("0:i64, v0"), "a loop needs a start, an end and a step"),
        (&a_loop("0:i64, v0, 1:i64 width(3)"), "a width is a power of two"),
        (&nested, "blocks nest deeper than the limit"),
    ] {
        let error = error_of(&with_body(body));
        assert!(error.contains(complaint), "{complaint}: {error}");
    }
    for (old, new, complaint) in [
        ("\"k\"", "\"k() {} fn g\"", "is not a name"),
        ("param \"n\"", "param \"x\"", "two parameters have one name"),
        ("f32 a1", "f32 a0", "needs an array of its own"),
        ("param \"n\"", "in_place a0 a1\n param \"n\"", "a declaration or `body`"),
        ("f32 mutable", "f32 scratch 4", "`shared`, `mutable`, `local`, `dynamic` or `constant`"),
        ("f32 a0", "u8 a0", "needs an array of its own and of its type"),
        (
            "param \"n\"",
            "array a2 \"big\" u8 local 4000000000\n param \"n\"",
            "bytes of local arrays",
        ),
        ("\"k\"", "\"k\" @1:1:1:1", "the number of a file"),
    ] {
        let error = error_of(&with_body("").replacen(old, new, 1));
        assert!(error.contains(complaint), "{complaint}: {error}");
    }
}

/// Whatever is accepted must also stay inside its arrays.
#[test]
fn damaged_files_give_errors_or_safe_code() {
    let words: Vec<&str> =
        STORED.split_inclusive([' ', '\n', ':']).filter(|word| *word != " ").collect();
    let (mut rng, mut accepted) = (Rng::with_seed(2), 0);
    for _ in 0..3000 {
        let (mut damaged, at) = (words.clone(), rng.usize(..words.len()));
        let is_alike = |word: &&str| word.bytes().next() == words[at].bytes().next();
        let alike: Vec<_> = words.iter().copied().filter(is_alike).collect();
        damaged[at] = *rng.choice(if rng.clone().bool() { &alike } else { &words }).unwrap();
        let Ok(module) = read(&damaged.concat()) else { continue };
        let kernel = expose_checks(&module.kernels[0]);
        let arguments = kernel.signature.params.iter().map(|param| {
            let number = Number::int(param.ty.scalar(), 2);
            if param.array.is_some() {
                Argument::Array(vec![number; 12])
            } else {
                Argument::Scalar(number)
            }
        });
        let settings = Settings { step_limit: 10_000, ..Settings::default() };
        let outcome = interpret::run(&kernel, &arguments.collect::<Vec<_>>(), &settings);
        assert!(!matches!(outcome.result, Err(interpret::Stop::Fault(_))), "{module}");
        accepted += 1;
    }
    assert!(accepted > 300, "{accepted}");
}

#[test]
fn the_manual_shows_what_is_printed() {
    let block = |language: &str| {
        let (_, rest) = include_str!("../../../docs/ir.md").split_once(language).unwrap();
        rest.split_once("```").unwrap().0
    };
    let printed = for_test(block("```dsl\n")).to_string().replace("test.dsl", "sum.dsl");
    assert_eq!(printed, block("```ir\n"));
}
