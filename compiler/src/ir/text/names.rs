//! The words of the format. Stored files depend on them: add words, but change none.

use dslc_dsl::{Unroll, Vectorize, WidthKind};

use super::attributes::spellings;
use crate::ir::api::Passing;
use crate::ir::{Combine, Fence, LoopRole, MachineOp as M, Op, ViewOp};

/// Defines `mnemonic` and its inverses from one table. A `plain` operation is of source form, and
/// is one word. A `later` one is found only in dumps, and its attributes follow its word. The
/// printer and the reader spell the attributes of each `other` one themselves.
macro_rules! mnemonics {
    (
        plain { $($word:literal => [$($op:tt)+],)* }
        other { $($pattern:pat => $name:expr,)* }
        later { $($later:tt)* }
    ) => {
        /// The operation's name, without its attributes.
        pub fn mnemonic(op: &Op) -> &'static str {
            mnemonics!(@name op, { $($($op)+ => $word,)* $($pattern => $name,)* }, $($later)*)
        }

        pub(super) fn plain_op(word: &str) -> Option<Op> {
            match word {
                $($word => Some($($op)+),)*
                _ => None,
            }
        }

        spellings!(Op, print_later_attributes, later_op, $($later)*);
    };
    (@name $op:ident, { $($arms:tt)* }, $($word:literal $($field:ident)* => [$($later:tt)+],)*) => {
        match $op {
            $($arms)*
            $($($later)+ => { $(_ = $field;)* $word })*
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
        "mul_fractions" => [Op::MulFractions],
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
        Op::View(ViewOp::Allocate(_)) => "view.allocate",
        Op::View(ViewOp::Leaf { .. }) => "view.leaf",
        Op::View(ViewOp::Shape(_)) => "view.shape",
        Op::View(ViewOp::Row { .. }) => "view.row",
        Op::View(ViewOp::Slice { .. }) => "view.slice",
        Op::View(ViewOp::Extent { .. }) => "view.extent",
        Op::View(ViewOp::Stride { .. }) => "view.stride",
        Op::Len(_) => "len",
        Op::Check(_) => "check",
        Op::Require(_) => "require",
        Op::Loop(info) => info.role.word(),
    }
    later {
        "lane_count" lanes => [Op::LaneCount(lanes)],
        "splat" => [Op::Splat],
        "iota" => [Op::Iota],
        "first_lanes" => [Op::FirstLanes],
        "extract" => [Op::Extract],
        "reverse" => [Op::Reverse],
        "splice" => [Op::Splice],
        "spread" => [Op::Spread],
        "repeat" factor => [Op::Repeat { factor }],
        "compress" => [Op::Compress],
        "expand" => [Op::Expand],
        "transpose" => [Op::Transpose],
        "ordered_sum" => [Op::OrderedSum],
        "widening_sum" => [Op::WideningSum],
        "widening_dot" => [Op::WideningDot],
        "any" => [Op::Any],
        "count_true" => [Op::CountTrue],
        "first_true" => [Op::FirstTrue],
        "last_true" => [Op::LastTrue],
        "mask_to_bits" => [Op::MaskToBits],
        "mask_from_bits" => [Op::MaskFromBits],
        "alignment_gap" array bytes => [Op::AlignmentGap { array, bytes }],
        "allocate" array => [Op::Allocate(array)],
        "allocated" array => [Op::Allocated(array)],
        "load" array => [Op::Load(array)],
        "store" array => [Op::Store(array)],
        "load_group" array factor => [Op::LoadGroup { array, factor }],
        "store_group" array factor members => [Op::StoreGroup { array, factor, members }],
        "gather" array => [Op::Gather(array)],
        "gather_group" array factor => [Op::GatherGroup { array, factor }],
        "scatter" array => [Op::Scatter(array)],
        "lookup" array entries => [Op::Lookup { array, entries }],
        "speculate" => [Op::Speculate],
        "guard" => [Op::Guard],
        "call" task => [Op::Call { task }],
        "reduce.add" => [Op::Reduce(Combine::Add)],
        "reduce.mul" => [Op::Reduce(Combine::Mul)],
        "reduce.min" => [Op::Reduce(Combine::Min)],
        "reduce.max" => [Op::Reduce(Combine::Max)],
        "reduce.lesser" => [Op::Reduce(Combine::Lesser)],
        "reduce.greater" => [Op::Reduce(Combine::Greater)],
        "reduce.and" => [Op::Reduce(Combine::And)],
        "reduce.or" => [Op::Reduce(Combine::Or)],
        "reduce.xor" => [Op::Reduce(Combine::Xor)],
        "shuffle" pattern => [Op::Machine(M::Shuffle(pattern))],
        "load_low" array bytes => [Op::Machine(M::LoadLow { array, bytes })],
        "store_low" array bytes => [Op::Machine(M::StoreLow { array, bytes })],
        "widen_low" => [Op::Machine(M::WidenLow)],
        "widen_high" => [Op::Machine(M::WidenHigh)],
        "narrow" => [Op::Machine(M::Narrow)],
        "narrow_saturate" => [Op::Machine(M::NarrowSaturate)],
        "zip_low" => [Op::Machine(M::ZipLow)],
        "zip_high" => [Op::Machine(M::ZipHigh)],
        "unzip_even" => [Op::Machine(M::UnzipEven)],
        "unzip_odd" => [Op::Machine(M::UnzipOdd)],
        "permute" tables => [Op::Machine(M::Permute { tables })],
        "permute_blocks" => [Op::Machine(M::PermuteBlocks)],
        "build" => [Op::Machine(M::Build)],
        "reload" array => [Op::Machine(M::Reload(array))],
        "reload_pair" array => [Op::Machine(M::ReloadPair(array))],
        "pack" => [Op::Machine(M::Pack)],
        "unpack_low" => [Op::Machine(M::UnpackLow)],
        "unpack_high" => [Op::Machine(M::UnpackHigh)],
        "dot_adjacent" => [Op::Machine(M::DotAdjacent)],
        "narrow_twice" => [Op::Machine(M::NarrowTwice)],
        "opaque" => [Op::Machine(M::Opaque)],
        "scheduling_barrier" => [Op::Machine(M::SchedulingBarrier)],
        "mask_as_numbers" => [Op::Machine(M::MaskAsNumbers)],
        "numbers_as_mask" => [Op::Machine(M::NumbersAsMask)],
        "store_first" array => [Op::Machine(M::StoreFirst(array))],
        "reinterpret" => [Op::Machine(M::Reinterpret)],
        "shl_bounded" => [Op::Machine(M::ShlBounded)],
        "shr_bounded" => [Op::Machine(M::ShrBounded)],
        "mul_halves" => [Op::Machine(M::MulHalves)],
        "sum_adjacent" => [Op::Machine(M::SumAdjacent)],
        "sum_abs_diff" => [Op::Machine(M::SumAbsDiff)],
        "round_to_int" => [Op::Machine(M::RoundToInt)],
        "truncate_or_lowest" => [Op::Machine(M::ToIntOrLowest { rounds: false })],
        "round_or_lowest" => [Op::Machine(M::ToIntOrLowest { rounds: true })],
        "min_or_nan" => [Op::Machine(M::MinOrNan)],
        "max_or_nan" => [Op::Machine(M::MaxOrNan)],
        "load_extend" array => [Op::Machine(M::LoadExtend(array))],
        "store_truncate" array => [Op::Machine(M::StoreTruncate(array))],
        "gather_extend" array => [Op::Machine(M::GatherExtend(array))],
        "scatter_truncate" array => [Op::Machine(M::ScatterTruncate(array))],
    }
}

impl Choice for LoopRole {
    const WORDS: &[(&str, Self)] = &[
        ("loop", Self::Source),
        ("loop.vector", Self::Vector),
        ("loop.remainder", Self::Remainder),
        ("loop.conservative", Self::Conservative),
    ];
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
