//! What counts as a name, for text that does not come through the parser.

use pest::Parser;

use super::errors::RESERVED;
use super::{Grammar, Rule};

/// Whether a kernel file could give this name to a kernel, a parameter or an array.
pub fn is_name(text: &str) -> bool {
    let is_whole = Grammar::parse(Rule::name, text).is_ok_and(|pairs| pairs.as_str() == text);
    is_whole && RESERVED.binary_search(&text).is_err()
}
