//! The plans that pragmas can select for a kernel's loops.

use std::fmt;
use std::sync::Arc;

use dslc::ir::{Function, Inst, Lanes, LoopHints, Op, Rewrite, Rewriter, Span};
use dslc::report::LoopReport;
use dslc_dsl::{Vectorize, WidthKind};

const INTERLEAVE_COUNTS: [u32; 5] = [1, 2, 3, 4, 8];

/// A plan for the loop whose keyword is at `span`, in every call and version of it.
#[derive(Clone, Copy, PartialEq)]
pub struct Choice {
    pub span: Span,
    /// None for scalar code.
    pub lanes: Option<Lanes>,
    pub interleave: u32,
}

impl Choice {
    pub fn of(entry: &LoopReport) -> Self {
        Self { span: entry.span, lanes: entry.lanes, interleave: entry.interleave }
    }

    pub fn pragma(self) -> String {
        let Some(Lanes { min, scalable }) = self.lanes else {
            return "#pragma clang loop vectorize(disable)".to_owned();
        };
        let kind = if scalable { ", scalable" } else { "" };
        format!(
            "#pragma clang loop vectorize_width({min}{kind}) interleave_count({})",
            self.interleave
        )
    }

    /// What [`Self::pragma`] makes of the loop's own hints. A promise of safety stays.
    fn hints(self, own: LoopHints) -> LoopHints {
        let asked =
            own.vectorize.filter(|&it| it == Vectorize::AssumeSafety).unwrap_or(Vectorize::Enable);
        LoopHints {
            vectorize: Some(if self.lanes.is_some() { asked } else { Vectorize::Disable }),
            width: self.lanes.map(|lanes| lanes.min),
            width_kind: self.lanes.and_then(|lanes| lanes.scalable.then_some(WidthKind::Scalable)),
            interleave: self.lanes.map(|_| self.interleave > 1),
            interleave_count: Some(self.interleave).filter(|&count| count > 1),
            span: self.span,
            ..own
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            Some(lanes) => {
                write!(out, "line {}: {} x {} lanes", self.span.line, self.interleave, lanes.min)
            }
            None => write!(out, "line {}: scalar", self.span.line),
        }
    }
}

/// For each loop that the planner has priced: its widths at each interleave count, and scalar code.
pub fn of(loops: &[LoopReport]) -> Vec<Choice> {
    let mut choices = Vec::new();
    for entry in loops {
        let widths = entry.cost.iter().flat_map(|cost| &cost.widths);
        let vectors = widths.flat_map(|&lanes| {
            INTERLEAVE_COUNTS.map(|interleave| Choice {
                span: entry.span,
                lanes: Some(lanes),
                interleave,
            })
        });
        let scalar = entry.lanes.map(|_| Choice { span: entry.span, lanes: None, interleave: 1 });
        for choice in vectors.chain(scalar) {
            if !choices.contains(&choice) {
                choices.push(choice);
            }
        }
    }
    choices
}

/// A copy of `kernel` with the pragmas of `choices`, and a name that has this `number`.
pub fn forced(kernel: &Function, choices: &[Choice], number: usize) -> Function {
    let mut copy = Force { rw: Rewriter::new(kernel), choices }.run();
    Arc::make_mut(&mut copy.signature).name = format!("candidate_{number}");
    copy
}

struct Force<'a> {
    rw: Rewriter<'a>,
    choices: &'a [Choice],
}

impl<'a> Rewrite<'a> for Force<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.rw
    }

    fn inst(&mut self, inst: &'a Inst) {
        let Some((l, choice)) =
            inst.as_loop().zip(self.choices.iter().find(|it| it.span == inst.span))
        else {
            return self.copy(inst);
        };
        let mut info = *l.info;
        info.pragmas = choice.hints(info.pragmas);
        self.copy_as(Op::Loop(Box::new(info)), inst);
    }
}
