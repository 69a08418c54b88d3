//! Sums of products of narrow integers, two products to an instruction.

use rustc_hash::FxHashMap;

use super::Splitter;
use crate::analysis::polynomial::Polynomials;
use crate::ir::{Function, Inst, Interval, MachineOp, Number, Op, Scalar, Value};
use crate::legalize::expand::widths;
use crate::legalize::machine::Machine;
use crate::legalize::wide::Wide;

/// A longer sum is left as it is, since pairing its terms takes quadratic time.
const MOST_TERMS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Factor {
    Constant(i128),
    /// The same in every lane.
    Scalar(Value),
    /// A vector of at most half the sum's width.
    Narrow(Value),
}

/// Its factors fit the types that `DotAdjacent` takes, in that order.
type Product = [Factor; 2];

#[derive(Clone, Debug, Default)]
pub(super) struct Sum {
    pairs: Vec<[Product; 2]>,
    /// The other terms, and whether each is subtracted.
    rest: Vec<(Value, bool)>,
    /// The paired factors of which the second is loaded one element after the first.
    adjacent: Vec<[Factor; 2]>,
}

impl Sum {
    /// The pairs of vectors that need no unpacking if the lanes alternate, less those that need more.
    pub fn saved_by_alternating(&self) -> i32 {
        let sides = self.pairs.iter().flat_map(|&[first, second]| sides(first, second));
        let vectors =
            sides.filter(|side| side.iter().any(|factor| matches!(factor, Factor::Narrow(_))));
        vectors.map(|side| if self.adjacent.contains(&side) { 1 } else { -1 }).sum()
    }

    /// The vectors that are wanted in their own width.
    pub fn narrow_factors(&self) -> impl Iterator<Item = Value> {
        let factors = self.pairs.as_flattened().as_flattened().iter();
        factors.filter_map(|factor| if let &Factor::Narrow(x) = factor { Some(x) } else { None })
    }
}

/// How the factors of two products lie in memory.
#[derive(Clone, Copy)]
enum Kinship {
    Record,
    Adjacent,
    None,
}

/// The first factors of both products, and the second.
fn sides(a: Product, b: Product) -> [[Factor; 2]; 2] {
    [0, 1].map(|k| [a[k], b[k]])
}

/// The types of the factors of a sum that has `bits` bits.
fn factor_types(bits: u32) -> Option<[Scalar; 2]> {
    match bits {
        16 => Some([Scalar::U8, Scalar::I8]),
        32 => Some([Scalar::I16, Scalar::I16]),
        _ => None,
    }
}

/// The sums that have a pair, by their values.
pub(super) fn find(f: &Function, m: &Machine<'_>) -> FxHashMap<Value, Sum> {
    let is_sum = |inst: &&Inst| {
        let ty = matches!(inst.op, Op::Add | Op::Sub).then(|| f.ty(inst.result()));
        ty.filter(|ty| ty.is_vector() && ty.elem().is_int())
            .and_then(|ty| factor_types(ty.elem().bits()))
            .is_some_and(|[first, _]| m.has(MachineOp::DotAdjacent, &[first]))
    };
    let sums: Vec<&Inst> = f.walk(&f.body).filter(is_sum).collect();
    if sums.is_empty() {
        return FxHashMap::default();
    }
    let (use_counts, mut is_part) = (f.use_counts(), vec![false; f.value_count()]);
    let is_unpacked = |term: Value| {
        let bits = f.ty(term).lanes().map_or(0, |lanes| lanes.min * f.elem(term).bits());
        use_counts[term.index()] == 1 && bits > m.target.register_bits
    };
    let (polynomials, mut found) = (Polynomials::new(f), FxHashMap::default());
    for sum in sums.into_iter().rev() {
        if is_part[sum.result().index()] {
            continue;
        }
        let (mut open, mut terms) = (vec![(sum.result(), false)], Vec::new());
        while let Some((value, is_subtracted)) = open.pop() {
            let is_own = value == sum.result() || use_counts[value.index()] == 1;
            match f.def(value).filter(|def| is_own && matches!(def.op, Op::Add | Op::Sub)) {
                Some(def) => {
                    is_part[value.index()] = true;
                    open.push((def.args[1], is_subtracted != (def.op == Op::Sub)));
                    open.push((def.args[0], is_subtracted));
                }
                None => terms.push((value, is_subtracted)),
            }
        }
        let paired =
            (terms.len() <= MOST_TERMS).then(|| pair_up(f, &polynomials, &terms, is_unpacked));
        found.extend(paired.filter(|own| !own.pairs.is_empty()).map(|own| (sum.result(), own)));
    }
    found
}

/// A pair saves each term's multiplication, or else its widening if it `is_unpacked` for this sum alone.
fn pair_up(
    f: &Function,
    polynomials: &Polynomials<'_>,
    terms: &[(Value, bool)],
    is_unpacked: impl Fn(Value) -> bool,
) -> Sum {
    let mut sum = Sum::default();
    let mut products: Vec<_> = terms.iter().map(|&term| Some((term, product(f, term)))).collect();
    let saves = |term: Value, product: &Product| {
        !product.contains(&Factor::Constant(1)) || is_unpacked(term)
    };
    let are_adjacent = |factors: &[Factor; 2]| are_adjacent(f, polynomials, *factors);
    // Neighbours in memory need no shuffle, so they are paired first.
    for kinship in [Kinship::Record, Kinship::Adjacent, Kinship::None] {
        for k in 0..products.len() {
            let Some(((term, _), Some(own))) = products[k] else { continue };
            let partner = |j: usize| {
                let ((other_term, _), other) = products[j].filter(|_| j != k)?;
                let other = other?;
                let exact = [own, other].map(|[a, b]| range(f, a).times(range(f, b)));
                let fits = f.elem(term).bits() == 32 || exact[0].plus(exact[1]).fits(Scalar::I16);
                let (sides, both_save) =
                    (sides(own, other), saves(term, &own) && saves(other_term, &other));
                let pays = match kinship {
                    Kinship::Record => sides.iter().any(|&side| record(f, side).is_some()),
                    Kinship::Adjacent => both_save && sides.iter().any(are_adjacent),
                    Kinship::None => both_save,
                };
                (fits && pays).then_some((j, other))
            };
            if let Some((j, other)) = (0..products.len()).find_map(partner) {
                (products[k], products[j]) = (None, None);
                sum.pairs.push([own, other]);
                sum.adjacent.extend(sides(own, other).into_iter().filter(are_adjacent));
            }
        }
    }
    sum.rest = products.into_iter().flatten().map(|(term, _)| term).collect();
    sum
}

/// The factors of a term, which equal it up to wrapping.
fn product(f: &Function, (term, is_subtracted): (Value, bool)) -> Option<Product> {
    let (def, elem) = (f.def(term)?, f.elem(term));
    let factor = |value: Value| {
        let scalar = f.operands(value, &Op::Splat).map(|[scalar]| Factor::Scalar(scalar));
        let narrow = f.operands(value, &Op::Convert).map(|[narrow]| narrow);
        let narrow = narrow.filter(|&x| f.elem(x).is_int() && f.elem(x).bits() < elem.bits());
        let constant = f.constant(value).map(|n| Number::from_bits(elem.signed(), n.bits()));
        constant.map(|n| Factor::Constant(n.as_int())).or(scalar).or(narrow.map(Factor::Narrow))
    };
    let weight = match def.op {
        Op::Mul => factor(def.args[1])?,
        Op::Shl => {
            Factor::Constant(1 << f.int_constant(def.args[1]).filter(|k| (0..15).contains(k))?)
        }
        _ => Factor::Constant(1),
    };
    let x = factor(if matches!(def.op, Op::Mul | Op::Shl) { def.args[0] } else { term })?;
    let weight = match weight {
        Factor::Constant(k) if is_subtracted => Factor::Constant(-k),
        _ if is_subtracted => return None,
        _ => weight,
    };
    let types = factor_types(elem.bits())?;
    let suits = |product: &Product| (0..2).all(|k| range(f, product[k]).fits(types[k]));
    let mut orders = [[x, weight], [weight, x]];
    orders.sort_by_key(|order| !matches!(order[0], Factor::Narrow(_)));
    orders
        .into_iter()
        .filter(|order| order.iter().any(|x| matches!(x, Factor::Narrow(_))))
        .find(suits)
}

fn range(f: &Function, factor: Factor) -> Interval {
    match factor {
        Factor::Constant(k) => Interval::point(k),
        Factor::Scalar(value) | Factor::Narrow(value) => f.range(value),
    }
}

/// Whether both are whole loads of one unchanging array, the second from one element further on.
fn are_adjacent(f: &Function, polynomials: &Polynomials<'_>, factors: [Factor; 2]) -> bool {
    let load = |factor: Factor| {
        let Factor::Narrow(vector) = factor else { return None };
        let def = f.def(vector)?;
        let (&Op::Load(array), &[position]) = (&def.op, def.args.as_slice()) else { return None };
        (!f.array(array).is_mutable()).then(|| (array, polynomials.of(position)))
    };
    load(factors[0]).is_some_and(|(array, at)| load(factors[1]) == Some((array, at.plus(1))))
}

/// The load of records whose two members these are, in their order.
fn record(f: &Function, members: [Factor; 2]) -> Option<&Inst> {
    let [Factor::Narrow(first), Factor::Narrow(second)] = members else { return None };
    f.def(first).filter(|def| {
        matches!(def.op, Op::LoadGroup { .. })
            && def.args.len() == 1
            && def.results == [first, second]
    })
}

impl<'m> Splitter<'m> {
    pub(super) fn sum_of_products(&self, result: Value, sum: &Sum) -> Wide<'m> {
        let (m, elem) = (self.m, self.f.elem(result));
        let types = factor_types(elem.bits()).expect("a sum with pairs has factors");
        let dots = sum.pairs.iter().map(|&[first, second]| {
            let [a, b] = [0, 1].map(|k| {
                let factors = sides(first, second)[k];
                self.side_by_side(factors, sum.adjacent.contains(&factors), types[k], result)
            });
            let dot = |k: usize, _| {
                let args = [a.parts[k], b.parts[k]];
                m.verbatim(MachineOp::DotAdjacent, &args, m.register(elem.signed())).view(elem)
            };
            (m.wide(self.lanes(result), elem.bits(), dot), false)
        });
        let rest = sum.rest.iter().map(|&(term, is_subtracted)| (self.vector(term), is_subtracted));
        let add = |(total, _): (Wide<'m>, bool), (term, is_subtracted): (Wide<'m>, bool)| {
            let op = if is_subtracted { Op::Sub } else { Op::Add };
            let part = |k: usize, _| total.parts[k].with(op.clone(), term.parts[k]);
            (m.wide(total.lanes, elem.bits(), part), false)
        };
        let (total, _) = dots.chain(rest).reduce(add).expect("the sum has a pair");
        // The spare lanes of a register may pair any factors.
        if total.is_full() {
            total.parts.iter().for_each(|part| part.assume(self.f.range(result)));
        }
        total
    }

    /// Two factors as `elem`, each pair of lanes in the place of one lane of `sum`.
    fn side_by_side(
        &self,
        factors: [Factor; 2],
        are_adjacent: bool,
        elem: Scalar,
        sum: Value,
    ) -> Wide<'m> {
        let (m, lanes, natural) = (self.m, self.lanes(sum), self.natural[sum.index()]);
        let loaded = record(self.f, factors).and_then(|load| self.records.get(&load.results[0]));
        if let Some(records) = loaded.filter(|records| records.width() == elem.bits()) {
            return records.map(|x| x.view(elem));
        }
        let is_field = |factor: &Factor| matches!(*factor, Factor::Narrow(x) if self.vector(x).width() > elem.bits());
        let own = if factors.iter().any(is_field) { widths::doubled(elem) } else { elem };
        let [a, b] = factors.map(|factor| match factor {
            Factor::Constant(k) => m.wide(lanes, own.bits(), |_, _| m.int(m.register(own), k)),
            Factor::Scalar(x) => {
                m.wide(lanes, own.bits(), |_, _| self.scalar(x).convert(own).splat())
            }
            Factor::Narrow(x) => self.vector(x).resize_in_blocks(own, self.f.range(x), natural),
        });
        if own != elem {
            let joined = |k: usize, _| {
                (a.parts[k] & elem.unsigned().highest()) | (b.parts[k] << elem.bits())
            };
            return m.wide(lanes, own.bits(), joined).map(|x| x.view(elem));
        }
        if self.alternates[sum.index()] {
            let scheduling_barrier =
                a.parts.iter().zip(&b.parts).flat_map(|(&even, &odd)| [even, odd]);
            return match are_adjacent {
                true => Wide { lanes, parts: scheduling_barrier.collect() },
                false => a.evens_first().beside(&b.evens_first()),
            };
        }
        if natural <= elem.bits() {
            return a.beside(&b);
        }
        Wide::arrange(&[&a, &b], 2 * lanes.min, |j| (j as usize % 2, j / 2))
    }
}
