//! The standard streams. Colours are dropped where the terminal or `NO_COLOR` wants none.

use std::io::{self, Write};

use crate::failure::Failure;

/// Writes text that may have colours to standard output.
pub fn show(text: &str) -> Result<(), Failure> {
    finish(&mut anstream::stdout(), text.as_bytes())
}

/// Writes to standard output exactly these bytes.
pub fn emit(bytes: &[u8]) -> Result<(), Failure> {
    finish(&mut io::stdout(), bytes)
}

/// Writes to standard error. If that fails there is nowhere left to say so.
pub fn note(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

fn finish(stream: &mut impl Write, bytes: &[u8]) -> Result<(), Failure> {
    stream.write_all(bytes).and_then(|()| stream.flush()).map_err(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => Failure::ReaderLeft,
        _ => Failure::input(format!("cannot write to standard output: {cause}")),
    })
}
