//! Refuses recursion, and kernels that would be too large with their helpers inlined, without
//! inlining anything.

use super::Checker;
use crate::limits::{MAX_KERNEL_SIZE, MAX_LOCAL_BYTES, MAX_NESTING, MAX_PROGRAM_SIZE, too_deep};
use crate::typed::FunctionId;
use crate::{Diagnostic, Span};

/// The cost of one function: at first of its own body, and then with its calls expanded.
#[derive(Default)]
pub struct Measure {
    pub size: u64,
    pub depth: u32,
    pub local_bytes: u64,
    /// Each callee, with the depth and place of the call.
    pub calls: Vec<(FunctionId, u32, Span)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Open,
    Done,
}

impl Checker<'_> {
    pub(super) fn measure_inlining(&mut self) {
        let mut visits = vec![Visit::New; self.instances.len()];
        for id in 0..visits.len() {
            if visits[id] == Visit::New {
                self.expand_calls(id, &mut visits);
            }
        }
        if self.diagnostics.errors() > 0 {
            return;
        }
        let mut total = 0;
        for id in self.program.kernels.clone() {
            let Measure { size, depth, local_bytes, .. } = self.instances[id].measure;
            let span = self.program.functions[id].span;
            if size > MAX_KERNEL_SIZE {
                self.error(
                    Diagnostic::error(format!(
                        "this kernel is larger than the limit of {MAX_KERNEL_SIZE} operations"
                    ))
                    .label(span, "too large once its helpers are inlined")
                    .help("each call is a copy of the helper; a loop around one call is not"),
                );
                continue;
            }
            if depth > MAX_NESTING {
                self.error(too_deep(span).help("each helper counts at the depth of its call"));
            }
            if local_bytes > MAX_LOCAL_BYTES {
                let limit = MAX_LOCAL_BYTES >> 10;
                self.error(
                    Diagnostic::error(format!(
                        "local arrays are larger than the limit of {limit} KiB"
                    ))
                    .label(
                        span,
                        format!("with its helpers, this kernel has {local_bytes} bytes of them"),
                    )
                    .help("pass a large work area as a `&mut` parameter"),
                );
            }
            total += size;
            if total > MAX_PROGRAM_SIZE {
                return self.program_too_large(id);
            }
        }
    }

    pub(super) fn program_too_large(&mut self, last: FunctionId) {
        self.error(
            Diagnostic::error(format!(
                "the file is larger than the limit of {MAX_PROGRAM_SIZE} operations"
            ))
            .label(self.program.functions[last].span, "this function takes it past the limit")
            .help("split it into several files"),
        );
    }

    /// A depth-first walk with a stack of its own, since a chain of calls may be long.
    fn expand_calls(&mut self, root: FunctionId, visits: &mut [Visit]) {
        let mut path = vec![(root, 0)];
        while let Some((id, next)) = path.pop() {
            visits[id] = Visit::Open;
            let Some(&(callee, depth, span)) = self.instances[id].measure.calls.get(next) else {
                visits[id] = Visit::Done;
                continue;
            };
            if visits[callee] == Visit::New {
                path.extend([(id, next), (callee, 0)]);
                continue;
            }
            path.push((id, next + 1));
            if visits[callee] == Visit::Open {
                let name = self.functions[self.instances[callee].item].syntax.name;
                self.error(
                    Diagnostic::error(format!("`{}` is recursive", name.text))
                        .label(span, "this call leads back to itself")
                        .help("helpers are always inlined; write a loop"),
                );
                continue;
            }
            let Measure { size, depth: inside, local_bytes, .. } = self.instances[callee].measure;
            let measure = &mut self.instances[id].measure;
            measure.size = measure.size.saturating_add(size);
            measure.local_bytes = measure.local_bytes.saturating_add(local_bytes);
            measure.depth = measure.depth.max(inside.saturating_add(depth));
        }
    }
}
