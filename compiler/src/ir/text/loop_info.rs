//! What passes record of a loop, which a dump shows after its pragmas and a file never holds.

use std::fmt::{self, Formatter};

use super::attributes::{Attribute, spellings};
use super::read::span;
use super::tokens::{Cursor, Parsed};
use crate::ir::{Directives, LoopInfo, When};

macro_rules! tests {
    ($($word:literal $($field:ident)* => [$($when:tt)+],)*) => {
        fn test_name(when: When) -> &'static str {
            match when {
                $($($when)+ => { $(_ = $field;)* $word })*
            }
        }

        spellings!(When, print_test_attributes, test, $($word $($field)* => [$($when)+],)*);
    };
}

tests! {
    "condition" line => [When::Condition(line)],
    "unit_strides" => [When::UnitStrides],
    "layout" ones => [When::Layout(ones)],
    "long_range" => [When::LongRange],
    "long_arrays" => [When::LongArrays],
    "full_tables" => [When::FullTables],
    "inner_is_shorter" => [When::InnerIsShorter],
    "no_alias" => [When::NoAlias],
    "few_iterations" line most => [When::FewIterations { line, most }],
    "iterations" line count => [When::Iterations { line, count }],
    "one_tile" => [When::OneTile],
    "fits_cache" => [When::FitsCache],
    "part" number => [When::Part(number)],
    "piece" number => [When::Piece(number)],
}

type Marks<'a> = Vec<(&'static str, &'a mut bool)>;
type Numbers<'a> = Vec<(&'static str, &'a mut Option<u32>)>;

/// The fields that are a word or a number, by name. The patterns leave no field out, so a new one
/// has to be given a spelling.
fn fields(info: &mut LoopInfo) -> (Marks<'_>, Numbers<'_>) {
    let LoopInfo {
        id,
        directives,
        is_independent,
        rounds_accumulator,
        expected_trips,
        call: _,
        pragmas: _,
        role: _,
    } = info;
    let Directives { stays_scalar, interleave, jam, unroll, chunks } = directives;
    let marks = vec![
        ("edge", &mut id.is_edge),
        ("stays_scalar", stays_scalar),
        ("independent", is_independent),
        ("rounds_accumulator", rounds_accumulator),
    ];
    let numbers = vec![
        ("id", &mut id.source),
        ("interleave_by", interleave),
        ("jam_by", jam),
        ("unroll_by", unroll),
        ("chunks", chunks),
        ("trips", expected_trips),
    ];
    (marks, numbers)
}

/// All but the call's position, which the printer adds if it shows positions.
pub(super) fn print(mut info: LoopInfo, out: &mut Formatter<'_>) -> fmt::Result {
    let (marks, numbers) = fields(&mut info);
    for (name, number) in numbers {
        number.iter().try_for_each(|number| number.print(name, out))?;
    }
    marks.iter().filter(|(_, is_set)| **is_set).try_for_each(|(name, _)| write!(out, " {name}"))?;
    for (when, holds) in info.id.version() {
        write!(out, " {}({}", if holds { "when" } else { "unless" }, test_name(when))?;
        print_test_attributes(&when, out)?;
        out.write_str(")")?;
    }
    Ok(())
}

/// Reads the items in any order.
pub(super) fn read(cursor: &mut Cursor<'_>, info: &mut LoopInfo) -> Parsed<()> {
    loop {
        let (word, (marks, numbers)) = (cursor.peek(), fields(info));
        if let Some((_, is_set)) = marks.into_iter().find(|(name, _)| *name == word) {
            *is_set = cursor.eat(word);
        } else if let Some((_, number)) = numbers.into_iter().find(|(name, _)| *name == word) {
            *number = Some(u32::read(word, cursor)?);
        } else if cursor.eat("when") || cursor.eat("unless") {
            let when = cursor.between(["(", ")"], |cursor| {
                let start = *cursor;
                test(cursor.next(), cursor)?.ok_or_else(|| start.expected("a version's test"))
            })?;
            info.id = info.id.when(when, word == "when");
        } else if cursor.eat("call") {
            info.call = Some(span(cursor, 0)?);
        } else {
            return Ok(());
        }
    }
}
