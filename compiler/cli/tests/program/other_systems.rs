//! Libraries for systems whose linkers are not here. A script stands in for the compiler.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::{Folder, Ran, assert_mentions};

/// Answers questions as `rustc` does. Its output is its own arguments, and beside a DLL it leaves
/// what Microsoft's linker does.
const RUSTC: &str = r#"#!/bin/sh
case "$*" in *--print*) exec rustc "$@" ;; esac
for word; do
    [ "$previous" = -o ] && output=$word
    previous=$word
done
echo "$*" >"$output"
case $output in *.dll) echo imports >"$output.lib"; touch "$output.exp" ;; esac
"#;

#[test]
fn libraries_have_the_names_that_their_target_expects() {
    let folder = Folder::new();
    folder.write("stand-in", RUSTC);
    // A copy that this process never had open, which a child of another test could inherit.
    folder.run("cp stand-in rustc.sh").ok();
    fs::set_permissions(folder.path("rustc.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    let build = |options: &str, file| {
        let mut command = folder.command(&format!("dslc build blas.dsl --isa scalar {options}"));
        Ran::of(command.env("RUSTC", folder.path("rustc.sh"))).ok();
        fs::read_to_string(folder.path(file)).unwrap()
    };

    let apple = build("--emit cdylib --target aarch64-apple-darwin", "libblas.dylib");
    assert_mentions(&apple, &["-install_name -Clink-arg=@rpath/libblas.dylib"]);
    let windows = "--target x86_64-pc-windows-msvc";
    assert_mentions(&build(&format!("--emit staticlib {windows}"), "blas.lib"), &["=staticlib"]);
    assert_mentions(&build(&format!("--emit cdylib {windows}"), "blas.dll"), &["=cdylib"]);
    assert_eq!(build(&format!("-o k.dll {windows}"), "k.dll.lib"), "imports\n");
    assert!(!folder.path("k.dll.exp").exists());
    assert_mentions(&build("-o libk.so.1", "libk.so.1"), &["=cdylib"]);
    assert_mentions(&build("-o libk.a", "libk.a"), &["=staticlib"]);
    assert_mentions(&build("-o k.h", "k.h"), &["#include"]);
    assert_mentions(&build("-o k.h --emit rust", "k.h"), &["pub fn saxpy"]);
}
