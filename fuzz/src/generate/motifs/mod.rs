//! The statements of a loop's body: each kind of work that the vectorizer knows, in several
//! spellings, and near misses of them.

mod bitmaps;
mod control;
mod cursors;
mod inner_loops;
mod lookups;
mod records;
mod recurrences;
mod reductions;
mod stores;

use super::{Generator, Ty, Variable};

type Motif = fn(&mut Generator) -> String;

/// Each with its weight.
const MOTIFS: &[(usize, Motif)] = &[
    (22, Generator::store),
    (8, Generator::update),
    (7, Generator::named),
    (9, Generator::branch),
    (14, Generator::reduction),
    (3, Generator::widening_reduction),
    (2, Generator::any_or_all),
    (4, Generator::extremum_position),
    (3, Generator::last_match),
    (6, Generator::exit),
    (4, Generator::filter),
    (2, Generator::other_filter),
    (2, Generator::partition),
    (2, Generator::unique),
    (3, Generator::member_reductions),
    (2, Generator::descending_cursor),
    (3, Generator::limited_count),
    (3, Generator::rare_change),
    (2, Generator::extremum_by_subscript),
    (1, Generator::toggle),
    (5, Generator::scan),
    (3, Generator::earlier_values),
    (3, Generator::distant_dependence),
    (4, Generator::group),
    (4, Generator::alike_members),
    (5, Generator::weighted_sum),
    (5, Generator::histogram),
    (5, Generator::neighbours),
    (3, Generator::subscript_from_float),
    (2, Generator::lagging_subscript),
    (2, Generator::collision),
    (4, Generator::stored_again),
    (2, Generator::induction),
    (3, Generator::pack_bits),
    (1, Generator::unpack_bits),
    (1, Generator::iterate),
    (2, Generator::inner_loop),
    (4, Generator::twins),
    (2, Generator::local_array),
    (2, Generator::search_with_outer_sum),
    (1, Generator::part_of_array),
    (2, Generator::cases),
    (2, Generator::specialized),
    (1, Generator::labelled_search),
    (2, Generator::array_method),
];

impl Generator {
    pub(super) fn motif(&mut self) -> String {
        if self.fuel == 0 {
            let ty = self.any_type();
            return format!("{} = {};", self.place(ty, true), self.expression(ty, 0));
        }
        self.fuel -= 1;
        let weighted =
            MOTIFS.iter().flat_map(|&(weight, motif)| std::iter::repeat_n(motif, weight));
        self.pick(&weighted.collect::<Vec<_>>())(self)
    }

    fn typed_value(&mut self) -> (Ty, String) {
        let ty = self.any_type();
        (ty, self.value(ty))
    }

    /// Now and then later statements may read a carried variable, which changes its kind.
    fn leak(&mut self, name: &str, ty: Ty) {
        if self.mischievous() {
            self.scope.push(Variable { name: name.into(), ty });
        }
    }

    fn maybe_conditional(&mut self, statements: String) -> String {
        if self.chance(20) {
            format!("if {} {{\n{statements}\n}}", self.condition(1))
        } else {
            statements
        }
    }
}
