//! A clock and a printer, which WebAssembly gets from `tools/wasm/run.sh`.

#[cfg(target_family = "wasm")]
#[link(wasm_import_module = "host")]
unsafe extern "C" {
    pub safe fn milliseconds() -> f64;
    #[link_name = "print"]
    fn print_bytes(text: *const u8, len: usize);
}

#[cfg(target_family = "wasm")]
pub fn print(line: &str) {
    // SAFETY: the host reads just these bytes.
    unsafe { print_bytes(line.as_ptr(), line.len()) }
}

#[cfg(not(target_family = "wasm"))]
pub fn milliseconds() -> f64 {
    use std::sync::LazyLock;
    use std::time::Instant;
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64() * 1e3
}

#[cfg(not(target_family = "wasm"))]
pub fn print(line: &str) {
    println!("{line}");
}
