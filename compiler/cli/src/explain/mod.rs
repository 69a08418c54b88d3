//! `dslc explain`.

mod json;

use dslc::driver::Callers;
use dslc_host::explain as text;

use crate::arguments::{Explain, Format, Shared};
use crate::failure::Failure;
use crate::terminal;

pub fn explain(options: &Explain, shared: &Shared) -> Result<(), Failure> {
    let mut program = shared.load(&options.file)?;
    program.set_exclusive(shared.exclusive || !options.c_interface);
    let callers = Callers::new(options.c_interface);
    let compilation = program.compile_despite_pragmas(&shared.tiers(), callers);
    match options.format {
        Format::Text => terminal::show(&text::describe(&compilation))?,
        Format::Json => terminal::emit(format!("{:#}\n", json::describe(&compilation)).as_bytes())?,
    }
    let unmet = compilation.unmet_pragmas();
    if !unmet.is_empty() {
        return Err(program.error(unmet).into());
    }
    crate::warn(&program);
    Ok(())
}
