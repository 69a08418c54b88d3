//! `check`, `build` and `explain`.

use std::{fs, io};

use dslc_runtime::Isa;
use serde_json::Value;

use crate::{BLAS, Folder, Ran, assert_mentions};

const RECURRENCE: &str = "\
kernel chase(next: &[u32], out: &mut [u32]) {
    let mut at: u32 = 0;
    PRAGMA
    for i in 0..out.len() {
        at = next[at];
        out[i] = at;
    }
}
";

#[test]
fn wrong_input_and_wrong_calls_have_their_own_statuses() {
    let folder = Folder::new();
    folder.write("bad.dsl", "kernel f(x: &[f32]) -> f32 { y[0] }");
    assert_eq!(folder.run("dslc check blas.dsl").ok(), "");
    folder.run("dslc check bad.dsl blas.dsl gone.dsl").fails(1, &["bad.dsl:1:30", "`gone.dsl`"]);
    folder.run("dslc check").fails(2, &["FILE"]);
    folder.run("dslc check blas.dsl --isa avx3").fails(2, &["avx3", "avx512, avx2"]);
    folder.run("dslc check blas.dsl --fp quick").fails(2, &["quick", "reassoc"]);
    folder.run("dslc check blas.dsl -funroll-loops").fails(2, &["-funroll-loops", "-ffast-math"]);
    folder.run("dslc build blas.dsl -o ./blas.dsl").fails(2, &["replace the input"]);
    folder.run("dslc build blas.dsl --emit asm --target nowhere").fails(1, &["nowhere"]);
    let mut without_rustc = folder.command("dslc build blas.dsl --emit cdylib");
    Ran::of(without_rustc.env("RUSTC", "absent")).fails(1, &["`absent`", "RUSTC"]);
}

#[test]
fn an_unmet_pragma_is_one_error_however_many_tiers_refuse_it() {
    let folder = Folder::new();
    folder.write("chase.dsl", RECURRENCE.replace("PRAGMA", "#pragma clang loop vectorize(enable)"));
    let ran = folder.run("dslc check chase.dsl");
    assert_eq!(ran.err.matches("error").count(), 1, "{}", ran.err);
    ran.fails(1, &["cannot be honoured", "avx2", "sve"]);
}

#[test]
fn files_give_the_same_code_however_an_editor_saves_them() {
    let folder = Folder::new();
    let clean = folder.run("dslc build blas.dsl").ok();
    let saved = format!("\u{feff}{} // déjà vu", BLAS.trim_end());
    for line_end in ["\r\n", "\r"] {
        folder.write("my files/blas.dsl", saved.replace("    ", "\t").replace('\n', line_end));
        assert_eq!(Ran::of(folder.command("dslc build").arg("my files/blas.dsl")).ok(), clean);
    }

    folder.write("wide.dsl", saved.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    folder.run("dslc check wide.dsl").fails(1, &["UTF-16"]);
    folder.write("old.dsl", b"// d\xe9j\xe0 vu\n");
    folder.run("dslc check old.dsl").fails(1, &["Latin-1", "line 1"]);
}

#[test]
fn imports_are_found_beside_the_file_that_names_them() {
    let folder = Folder::new();
    folder.write("a/main.dsl", "use \"../b/two.dsl\";\nkernel f() -> i32 { two() }");
    folder.write("b/two.dsl", "use \"one.dsl\";\nfn two() -> i32 { ONE + ONE }");
    folder.write("b/one.dsl", "const ONE: i32 = 1;");
    assert_eq!(folder.run("dslc run a/main.dsl f --interpret").ok(), "result = 2\n");
    folder.write("b/one.dsl", "use \"../a/main.dsl\";\nconst ONE: i32 = 1;");
    folder.run("dslc check a/main.dsl").fails(1, &["one.dsl:1"]);
}

#[test]
fn no_output_replaces_a_source() {
    let folder = Folder::new();
    let sources = [
        ("main.dsl", "use \"main.rs\";\nkernel f() -> i32 { ONE }"),
        ("main.rs", "const ONE: i32 = 1;"),
        ("blas.dsl", BLAS),
    ];
    for (name, text) in sources {
        folder.write(name, text);
    }
    folder.run("dslc build main.dsl --emit ir -o main.ir").ok();
    folder.run("dslc build main.ir --emit ir -o main.ir").fails(2, &["would replace"]);
    for (name, _) in sources {
        for start in ["build main.dsl -o ./", "run main.dsl f --interpret --save result="] {
            folder.run(&format!("dslc {start}{name}")).fails(2, &["would replace", name]);
        }
    }
    let built = dslc::Build::new().file(folder.path("main.dsl")).out_dir(folder.path("")).compile();
    assert_mentions(&built.unwrap_err().to_string(), &["would replace", "main.rs"]);
    for (name, text) in sources {
        assert_eq!(fs::read_to_string(folder.path(name)).unwrap(), text);
    }
}

#[test]
fn a_failed_build_leaves_the_old_output() {
    let folder = Folder::new();
    folder.run("dslc build blas.dsl -o blas.rs").ok();
    let good = fs::read(folder.path("blas.rs")).unwrap();
    folder.write("blas.dsl", "kernel");
    folder.run("dslc build blas.dsl -o blas.rs").fails(1, &["error"]);
    assert_eq!(fs::read(folder.path("blas.rs")).unwrap(), good);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn floating_point_options_apply_in_order_to_source_and_to_ir() {
    let folder = Folder::new();
    folder.run("dslc build blas.dsl --emit ir -o blas.ir").ok();
    let ir = |input, options| folder.run(&format!("dslc build {input} --emit ir {options}")).ok();
    let (strict, fast) = (ir("blas.dsl", "--fp strict"), ir("blas.dsl", "--fp fast"));
    assert_ne!(strict, fast);
    for input in ["blas.dsl", "blas.ir"] {
        assert_eq!(ir(input, "-ffast-math --fp strict"), strict);
        assert_eq!(ir(input, "--fp strict -ffast-math"), fast);
        assert_eq!(
            ir(input, "-ffp-contract=off -fno-signed-zeros"),
            ir(input, "--fp strict,reassoc,nsz")
        );
    }
}

#[test]
fn assembly_and_dumps_are_of_the_chosen_tier() {
    let folder = Folder::new();
    let isa = if cfg!(target_arch = "x86_64") { "avx2" } else { "neon" };
    let ran = folder.run(&format!("dslc build blas.dsl --emit asm --dump-passes --isa {isa}"));
    assert_mentions(&ran.err, &[&format!("// {isa}, after simplify")]);
    let assembly = ran.ok();
    assert_mentions(&assembly, &["run_saxpy", if isa == "avx2" { "ymm" } else { "fmla" }]);
    assert!(!assembly.contains("scalar"));
}

#[test]
fn explain_has_an_object_for_each_loop_and_tier() {
    let folder = Folder::new();
    folder.write("all.dsl", BLAS.to_owned() + &RECURRENCE.replace("PRAGMA", ""));
    let json = folder.run("dslc explain all.dsl --format json").ok();
    let objects: Vec<Value> = serde_json::from_str(&json).unwrap();
    assert_eq!(objects.len(), 3 * Isa::ALL.len());
    for object in objects {
        let line = [("saxpy", 3), ("dot", 10), ("chase", 18)]
            .into_iter()
            .find(|(name, _)| object["kernel"] == *name);
        assert_eq!(object["line"], line.unwrap().1);
        let is_vector = object["kernel"] != "chase" && object["isa"] != "scalar";
        assert_eq!(object["vectorized"], is_vector, "{object}");
        assert_eq!(object["width"] != 1, is_vector, "{object}");
        assert_eq!(object["reason"].is_null(), is_vector, "{object}");
        assert_eq!(
            object["cycles"].as_f64() < object["scalar_cycles"].as_f64(),
            is_vector,
            "{object}"
        );
        assert_eq!(object["phases"][0].is_string(), is_vector, "{object}");
        assert_eq!(object["scalable"], is_vector && object["isa"] == "sve", "{object}");
    }
    let text = folder.run("dslc explain all.dsl --isa avx2").ok();
    assert_mentions(
        &text,
        &[
            "10 |",
            "for i in 0..x.len() {",
            "8 lanes",
            "not vectorized",
            "because",
            "cycles per iteration, bound by the latency",
        ],
    );
}

#[test]
fn colour_follows_the_environment() {
    let folder = Folder::new();
    let is_coloured = |variables: &[&str]| {
        let mut command = folder.command("dslc check gone.dsl");
        Ran::of(command.envs(variables.iter().map(|name| (name, "1")))).err.contains('\x1b')
    };
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&[]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    for line in ["dslc build blas.dsl", "dslc explain blas.dsl"] {
        let (_, writer) = io::pipe().unwrap();
        let ran = Ran::of(folder.command(line).stdout(writer));
        assert_eq!((ran.status, &*ran.err), (Some(0), ""));
    }
}
