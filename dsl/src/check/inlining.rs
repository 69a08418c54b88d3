//! Refuses recursion, and kernels that would be too large with their helpers inlined, without
//! inlining anything.

use super::Checker;
use crate::limits::{MAX_KERNEL_SIZE, MAX_LOCAL_BYTES, MAX_NESTING, MAX_PROGRAM_SIZE, too_deep};
use crate::typed::FunctionId;
use crate::{Diagnostic, Span};

/// The cost of one function: at first of its own body, and then with its calls expanded.
#[derive(Clone, Default)]
pub struct Measure {
    pub size: u64,
    pub depth: u32,
    pub local_bytes: u64,
    pub calls: Vec<CallSite>,
}

#[derive(Clone, Copy)]
pub struct CallSite {
    pub callee: FunctionId,
    pub depth: u32,
    pub span: Span,
    /// How often `#pragma specialize` repeats it.
    pub copies: u64,
}

impl Measure {
    /// All but the calls.
    pub fn totals(&self) -> Self {
        Self { calls: Vec::new(), ..*self }
    }

    pub fn include(&mut self, callee: Self, call: CallSite) {
        self.size = self.size.saturating_add(callee.size.saturating_mul(call.copies));
        self.local_bytes =
            self.local_bytes.saturating_add(callee.local_bytes.saturating_mul(call.copies));
        self.depth = self.depth.max(callee.depth.saturating_add(call.depth));
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Visit {
    New,
    Open,
    Done,
}

impl Checker<'_> {
    pub(super) fn measure_inlining(&mut self) {
        (0..self.instances.len()).for_each(|id| self.expand_calls(id));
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
    pub(super) fn expand_calls(&mut self, root: FunctionId) {
        let mut path =
            Vec::from_iter((self.instances[root].expansion == Visit::New).then_some((root, 0)));
        while let Some((id, next)) = path.pop() {
            self.instances[id].expansion = Visit::Open;
            let Some(&call @ CallSite { callee, span, .. }) =
                self.instances[id].measure.calls.get(next)
            else {
                self.instances[id].expansion = Visit::Done;
                continue;
            };
            if self.instances[callee].expansion == Visit::New {
                path.extend([(id, next), (callee, 0)]);
                continue;
            }
            path.push((id, next + 1));
            if self.instances[callee].expansion == Visit::Open {
                let name = self.functions[self.instances[callee].item].syntax.name;
                self.error(
                    Diagnostic::error(format!("`{}` is recursive", name.text))
                        .label(span, "this call leads back to itself")
                        .help("helpers are always inlined; write a loop"),
                );
                continue;
            }
            let totals = self.instances[callee].measure.totals();
            self.instances[id].measure.include(totals, call);
        }
    }
}
