//! What follows an operation's word in a dump: each kind of attribute, printed and read.

use std::fmt::{self, Formatter};

use super::read::{array_id, list};
use super::tokens::{Cursor, Parsed};
use crate::ir::{ArrayId, Lanes};

/// Printed after a space. `name` is that of the field which holds it.
pub(super) trait Attribute: Sized {
    fn print(&self, name: &str, out: &mut Formatter<'_>) -> fmt::Result;
    fn read(name: &str, cursor: &mut Cursor<'_>) -> Parsed<Self>;
}

/// From rows such as `"repeat" factor => [Op::Repeat { factor }]`, defines a function that prints
/// the attributes of a value, and one that reads the value which a word begins. What is in brackets
/// serves as both a pattern and an expression, so the two cannot disagree.
macro_rules! spellings {
    ($ty:ty, $print:ident, $read:ident, $($word:literal $($field:ident)* => [$($value:tt)+],)*) => {
        pub(super) fn $print(value: &$ty, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            use super::attributes::Attribute;
            match value {
                $($($value)+ => { $($field.print(stringify!($field), out)?;)* })*
                #[allow(unreachable_patterns)]
                _ => {}
            }
            Ok(())
        }

        pub(super) fn $read(
            word: &str,
            cursor: &mut super::tokens::Cursor<'_>,
        ) -> super::tokens::Parsed<Option<$ty>> {
            use super::attributes::Attribute;
            Ok(match word {
                $($word => {
                    $(let $field = Attribute::read(stringify!($field), cursor)?;)*
                    Some($($value)+)
                })*
                _ => None,
            })
        }
    };
}

pub(super) use spellings;

/// `name(7)`
impl Attribute for u32 {
    fn print(&self, name: &str, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, " {name}({self})")
    }

    fn read(name: &str, cursor: &mut Cursor<'_>) -> Parsed<Self> {
        cursor.expect(name)?;
        cursor.between(["(", ")"], Cursor::number)
    }
}

/// `a0`
impl Attribute for ArrayId {
    fn print(&self, _: &str, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, " a{}", self.0)
    }

    fn read(_: &str, cursor: &mut Cursor<'_>) -> Parsed<Self> {
        array_id(cursor)
    }
}

/// `8` or `vscale x 4`
impl Attribute for Lanes {
    fn print(&self, _: &str, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, " {}{}", if self.scalable { "vscale x " } else { "" }, self.min)
    }

    fn read(_: &str, cursor: &mut Cursor<'_>) -> Parsed<Self> {
        let scalable = cursor.eat("vscale");
        if scalable {
            cursor.expect("x")?;
        }
        let is_count = |min: &u32| min.is_power_of_two() && *min <= 1 << 16;
        let min = cursor.take("a count of lanes", |word| word.parse().ok().filter(is_count))?;
        Ok(Self { min, scalable })
    }
}

/// A shuffle's pattern: `[0, 2, 1, 3]`
impl Attribute for Box<[u8]> {
    fn print(&self, _: &str, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, " {self:?}")
    }

    fn read(_: &str, cursor: &mut Cursor<'_>) -> Parsed<Self> {
        cursor.between(["[", "]"], |cursor| list(cursor, Cursor::number)).map(Vec::into)
    }
}
