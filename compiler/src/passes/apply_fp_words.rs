//! Applies the floating-point options of a build to IR that was read from a file.

use dslc_dsl::UnknownFpWord;

use crate::ir::*;

/// In source text the options set only the starting flags, which IR no longer records. So here
/// `words` replace the default mode in each operation that has all of its flags. What a pragma added
/// stays, and so do `fast` code and code that gave up a flag, the elementary functions included.
pub fn apply_fp_words(kernel: &Function, words: &str) -> Result<Function, UnknownFpWord> {
    let starting = FpFlags::DEFAULT_MODE.apply_words(words)?;
    Ok(Reflagger { rw: Rewriter::new(kernel), starting }.run())
}

struct Reflagger<'a> {
    rw: Rewriter<'a>,
    starting: FpFlags,
}

impl<'a> Rewrite<'a> for Reflagger<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        if !inst.flags.contains(FpFlags::DEFAULT_MODE) || inst.flags.contains(FpFlags::ALGEBRA) {
            return self.copy(inst);
        }
        self.copy_with(inst.op.clone(), inst, self.starting | (inst.flags - FpFlags::DEFAULT_MODE));
    }
}
