//! Rewrites what the splitter cannot do on scalable vectors.

use crate::ir::Function;
use crate::target::Target;

pub(super) fn prepare(f: &Function, _target: &Target) -> Function {
    f.clone()
}
