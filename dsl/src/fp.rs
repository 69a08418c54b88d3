//! Floating-point permissions.

use std::fmt;

bitflags::bitflags! {
    /// The liberties that the compiler may take with one operation. Empty is `strict`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct FpFlags: u8 {
        const REASSOC = 1;
        const CONTRACT = 1 << 1;
        const NNAN = 1 << 2;
        const NINF = 1 << 3;
        const NSZ = 1 << 4;
        const ARCP = 1 << 5;
        const AFN = 1 << 6;
        const ALGEBRA = 1 << 7;
    }
}

impl FpFlags {
    /// The `default` mode: Fortran's rule.
    pub const DEFAULT_MODE: Self = Self::REASSOC.union(Self::CONTRACT);

    /// The flags' names, in the order of their bits.
    const WORDS: [&str; 8] =
        ["reassoc", "contract", "nnan", "ninf", "nsz", "arcp", "afn", "algebra"];

    /// Applies a list of words, separated by spaces or commas, from left to right. A mode replaces
    /// the set, a flag adds itself, and `no_FLAG` removes one. `algebra` adds all the others.
    pub fn apply_words(self, words: &str) -> Result<Self, UnknownFpWord> {
        let words = words.split(|c: char| c == ',' || c.is_whitespace());
        words.filter(|word| !word.is_empty()).try_fold(self, |flags, word| {
            Ok(match word {
                "strict" => Self::empty(),
                "default" => Self::DEFAULT_MODE,
                "fast" | "algebra" => Self::all(),
                _ => match word.strip_prefix("no_") {
                    Some(name) => Self::from_word(name).map(|flag| flags - flag),
                    None => Self::from_word(word).map(|flag| flags | flag),
                }
                .ok_or_else(|| UnknownFpWord(word.to_owned()))?,
            })
        })
    }

    /// The one flag with this name.
    pub fn from_word(word: &str) -> Option<Self> {
        let bit = Self::WORDS.iter().position(|&known| known == word)?;
        Self::from_bits(1 << bit)
    }

    /// The name of each flag in the set.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|flag| Self::WORDS[flag.bits().trailing_zeros() as usize])
    }
}

/// Words that give this set back when applied to `strict`.
impl fmt::Display for FpFlags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.contains(Self::ALGEBRA) {
            f.write_str("fast")?;
            self.complement().words().try_for_each(|word| write!(f, " no_{word}"))
        } else if self.is_empty() {
            f.write_str("strict")
        } else {
            f.write_str(&self.words().collect::<Vec<_>>().join(" "))
        }
    }
}

/// A word that is neither a mode nor a flag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownFpWord(pub String);

impl UnknownFpWord {
    /// Lists the words that exist.
    pub fn help() -> String {
        format!(
            "the modes are strict, default and fast; the flags are {}, each also with `no_` before it",
            FpFlags::WORDS.join(", ")
        )
    }
}

impl fmt::Display for UnknownFpWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown floating-point word `{}`: {}", self.0, Self::help())
    }
}

impl std::error::Error for UnknownFpWord {}
