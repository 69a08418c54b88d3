//! The words of the format. Stored files depend on them: add words, but change none.

use dslc_dsl::{Unroll, Vectorize, WidthKind};

use crate::ir::api::Passing;
use crate::ir::{Combine, Fence, LoopRole, Op, ViewOp};

/// Defines `mnemonic`, and for the operations that a file names by one word, its inverse.
macro_rules! mnemonics {
    (plain { $($word:literal => [$($op:tt)+],)* } other { $($pattern:pat => $name:expr,)* }) => {
        /// The operation's name, without its attributes.
        pub fn mnemonic(op: &Op) -> &'static str {
            match op {
                $($($op)+ => $word,)*
                $($pattern => $name,)*
            }
        }

        pub(super) fn plain_op(word: &str) -> Option<Op> {
            match word {
                $($word => Some($($op)+),)*
                _ => None,
            }
        }
    };
}

mnemonics! {
    plain {
        "add" => [Op::Add],
        "sub" => [Op::Sub],
        "mul" => [Op::Mul],
        "div" => [Op::Div],
        "rem" => [Op::Rem],
        "neg" => [Op::Neg],
        "abs" => [Op::Abs],
        "min" => [Op::Min],
        "max" => [Op::Max],
        "lesser" => [Op::Lesser],
        "greater" => [Op::Greater],
        "and" => [Op::And],
        "or" => [Op::Or],
        "xor" => [Op::Xor],
        "not" => [Op::Not],
        "shl" => [Op::Shl],
        "shr" => [Op::Shr],
        "rotate_left" => [Op::RotateLeft],
        "mul_high" => [Op::MulHigh],
        "abs_diff" => [Op::AbsDiff],
        "saturating_add" => [Op::SaturatingAdd],
        "saturating_sub" => [Op::SaturatingSub],
        "average" => [Op::Average],
        "count_ones" => [Op::CountOnes],
        "leading_zeros" => [Op::LeadingZeros],
        "trailing_zeros" => [Op::TrailingZeros],
        "swap_bytes" => [Op::SwapBytes],
        "sqrt" => [Op::Sqrt],
        "mul_add" => [Op::MulAdd],
        "floor" => [Op::Floor],
        "ceil" => [Op::Ceil],
        "trunc" => [Op::Trunc],
        "round" => [Op::Round],
        "round_ties_even" => [Op::RoundTiesEven],
        "copysign" => [Op::CopySign],
        "scale" => [Op::Scale],
        "recip_estimate" => [Op::RecipEstimate],
        "rsqrt_estimate" => [Op::RsqrtEstimate],
        "eq" => [Op::Eq],
        "ne" => [Op::Ne],
        "lt" => [Op::Lt],
        "le" => [Op::Le],
        "in_range" => [Op::InRange],
        "select" => [Op::Select],
        "convert" => [Op::Convert],
        "convert_in_range" => [Op::ConvertInRange],
        "saturate" => [Op::Saturate],
        "bitcast" => [Op::Bitcast],
        "from_half" => [Op::FromHalf],
        "to_half" => [Op::ToHalf],
        "fence.update" => [Op::Fence(Fence::Update)],
        "fence.name" => [Op::Fence(Fence::Name)],
        "fence.parentheses" => [Op::Fence(Fence::Parentheses)],
        "view.disjoint" => [Op::View(ViewOp::Disjoint)],
        "view.infers" => [Op::View(ViewOp::Infers)],
        "view.len" => [Op::View(ViewOp::Len)],
        "view.get" => [Op::View(ViewOp::Get)],
        "view.set" => [Op::View(ViewOp::Set)],
        "if" => [Op::If { rare: false }],
        "if.rare" => [Op::If { rare: true }],
    }
    other {
        Op::View(ViewOp::Whole(_)) => "view.whole",
        Op::View(ViewOp::Leaf { .. }) => "view.leaf",
        Op::View(ViewOp::Shape(_)) => "view.shape",
        Op::View(ViewOp::Row { .. }) => "view.row",
        Op::View(ViewOp::Slice { .. }) => "view.slice",
        Op::View(ViewOp::Extent { .. }) => "view.extent",
        Op::View(ViewOp::Stride { .. }) => "view.stride",
        Op::Len(_) => "len",
        Op::Check(_) => "check",
        Op::Require(_) => "require",
        Op::Loop(info) => loop_name(info.role),
        Op::LaneCount(_) => "lane_count",
        Op::Splat => "splat",
        Op::Iota => "iota",
        Op::FirstLanes => "first_lanes",
        Op::Extract => "extract",
        Op::Reverse => "reverse",
        Op::Splice => "splice",
        Op::Spread => "spread",
        Op::Repeat { .. } => "repeat",
        Op::Compress => "compress",
        Op::Expand => "expand",
        Op::Transpose => "transpose",
        Op::Reduce(combine) => reduce_name(*combine),
        Op::OrderedSum => "ordered_sum",
        Op::WideningSum => "widening_sum",
        Op::WideningDot => "widening_dot",
        Op::Any => "any",
        Op::CountTrue => "count_true",
        Op::FirstTrue => "first_true",
        Op::LastTrue => "last_true",
        Op::MaskToBits => "mask_to_bits",
        Op::MaskFromBits => "mask_from_bits",
        Op::AlignmentGap { .. } => "alignment_gap",
        Op::Load(_) => "load",
        Op::Store(_) => "store",
        Op::LoadGroup { .. } => "load_group",
        Op::StoreGroup { .. } => "store_group",
        Op::Gather(_) => "gather",
        Op::Scatter(_) => "scatter",
        Op::Lookup { .. } => "lookup",
        Op::Speculate => "speculate",
        Op::Guard => "guard",
        Op::Machine(op) => op.name(),
    }
}

fn loop_name(role: LoopRole) -> &'static str {
    match role {
        LoopRole::Source => "loop",
        LoopRole::Vector => "loop.vector",
        LoopRole::Remainder => "loop.remainder",
        LoopRole::Conservative => "loop.conservative",
    }
}

fn reduce_name(combine: Combine) -> &'static str {
    match combine {
        Combine::Add => "reduce.add",
        Combine::Mul => "reduce.mul",
        Combine::Min => "reduce.min",
        Combine::Max => "reduce.max",
        Combine::Lesser => "reduce.lesser",
        Combine::Greater => "reduce.greater",
        Combine::And => "reduce.and",
        Combine::Or => "reduce.or",
        Combine::Xor => "reduce.xor",
    }
}

/// A value that is one of a few words.
pub(super) trait Choice: Copy + PartialEq + 'static {
    const WORDS: &[(&str, Self)];

    fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|entry| entry.0 == word).map(|entry| entry.1)
    }

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(_, choice)| *choice == self).expect("each choice has a word").0
    }
}

impl Choice for bool {
    const WORDS: &[(&str, Self)] = &[("enable", true), ("disable", false)];
}

impl Choice for Vectorize {
    const WORDS: &[(&str, Self)] = &[
        ("enable", Self::Enable),
        ("disable", Self::Disable),
        ("assume_safety", Self::AssumeSafety),
    ];
}

impl Choice for Passing {
    const WORDS: &[(&str, Self)] = &[
        ("value", Self::Value),
        ("reference", Self::Reference { mutable: false }),
        ("mutable_reference", Self::Reference { mutable: true }),
        ("slice", Self::Slice { mutable: false }),
        ("mutable_slice", Self::Slice { mutable: true }),
    ];
}

impl Choice for WidthKind {
    const WORDS: &[(&str, Self)] = &[("fixed", Self::Fixed), ("scalable", Self::Scalable)];
}

/// A count is written as its number.
impl Choice for Unroll {
    const WORDS: &[(&str, Self)] =
        &[("enable", Self::Enable), ("disable", Self::Disable), ("full", Self::Full)];
}
