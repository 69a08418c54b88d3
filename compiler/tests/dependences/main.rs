//! The dependence analysis against brute force, on small random nests.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use dslc::analysis::dependence::Accesses;
use dslc::analysis::polynomial::Polynomials;
use dslc::ir::{
    Array, Builder, Function, Inst, Interval, LoopInfo, Op, Scalar, Storage, Type, Value,
};
use fastrand::Rng;

const DEPTH: usize = 3;

/// Coefficients of the three counters, of the extent `n`, and a constant.
type Affine = [i64; DEPTH + 2];

/// A perfect nest that stores to and then loads `row * n + column`.
#[derive(Debug)]
struct Nest {
    bounds: [[Affine; 2]; DEPTH],
    subscripts: [[Affine; 2]; 2],
}

fn at(form: &Affine, counters: [i64; DEPTH], n: i64) -> i64 {
    counters.into_iter().chain([n, 1]).zip(form).map(|(x, c)| x * c).sum()
}

fn random_nest(rng: &mut Rng) -> Nest {
    let bounds = [0, 1, 2].map(|depth| {
        let (mut start, mut end) = ([0, 0, 0, 0, rng.i64(0..2)], [0, 0, 0, 1, rng.i64(-1..1)]);
        match rng.u8(..4) {
            0 if depth > 0 => start[rng.usize(..depth)] = 1,
            1 if depth > 0 => {
                (end[rng.usize(..depth)], end[DEPTH], end[DEPTH + 1]) = (1, 0, rng.i64(0..2))
            }
            _ => {}
        }
        [start, end]
    });
    let subscript = |rng: &mut Rng| {
        let mut form = [0; DEPTH + 2];
        form[rng.usize(..DEPTH)] = 1;
        match rng.u8(..10) {
            0 => form[rng.usize(..DEPTH)] += rng.i64(-2..3),
            1 => form = [-form[0], -form[1], -form[2], 1, -1],
            2 | 3 => form[DEPTH + 1] = rng.i64(-1..2),
            _ => {}
        }
        form
    };
    Nest { bounds, subscripts: [(); 2].map(|()| [subscript(rng), subscript(rng)]) }
}

fn function(nest: &Nest) -> Function {
    let mut b = Builder::new(Default::default(), Vec::new());
    let array = b.add_array(Array {
        name: "a".into(),
        elem: Scalar::I32,
        storage: Storage::Param { mutable: true },
    });
    let n = b.open(&[Type::INDEX])[0];
    b.assume(n, Interval::new(0, 1 << 20));
    let (zero, one) = (b.index(0), b.index(1));
    let emit = |b: &mut Builder, form: &Affine, counters: [Value; DEPTH]| {
        counters.into_iter().chain([n, one]).zip(form).fold(zero, |sum, (x, &c)| {
            let term = b.op_int(Op::Mul, x, c.into());
            b.op(Op::Add, &[sum, term])
        })
    };
    let (mut counters, mut headers) = ([zero; DEPTH], Vec::new());
    for (depth, [start, end]) in nest.bounds.iter().enumerate() {
        let header = [emit(&mut b, start, counters), emit(&mut b, end, counters), one];
        counters[depth] = b.open_loop(&header)[0];
        headers.push(header);
    }
    let [stored, loaded] = nest.subscripts.map(|[row, column]| {
        let [row, column] = [row, column].map(|form| emit(&mut b, &form, counters));
        let first = b.op(Op::Mul, &[row, n]);
        b.op(Op::Add, &[first, column])
    });
    let (value, goes_on) = (b.int(Scalar::I32, 0), b.bool(false));
    b.effect(Op::Store(array), &[stored, value]);
    b.typed(Op::Load(array), &[loaded], Scalar::I32);
    headers
        .iter()
        .rev()
        .for_each(|header| drop(b.close_loop(LoopInfo::default(), header, vec![goes_on])));
    let body = b.close(Vec::new());
    b.finish(body)
}

/// Whether the source and the sink store, and the directions.
type Vector = ([bool; 2], Vec<Ordering>);

fn brute_force(nest: &Nest, n: i64) -> BTreeSet<Vector> {
    let range = |depth: usize, outer| {
        at(&nest.bounds[depth][0], outer, n)..at(&nest.bounds[depth][1], outer, n)
    };
    let (mut earlier, mut found) = (BTreeMap::<i64, Vec<_>>::new(), BTreeSet::new());
    for i in range(0, [0; DEPTH]) {
        for j in range(1, [i, 0, 0]) {
            for point in range(2, [i, j, 0]).map(|k| [i, j, k]) {
                for ([row, column], writes) in nest.subscripts.iter().zip([true, false]) {
                    let users =
                        earlier.entry(at(row, point, n) * n + at(column, point, n)).or_default();
                    let sources =
                        users.iter().filter(|(_, wrote): &&([i64; DEPTH], bool)| *wrote || writes);
                    found.extend(sources.map(|(before, wrote)| {
                        (
                            [*wrote, writes],
                            before.iter().zip(&point).map(|(a, b)| a.cmp(b)).collect(),
                        )
                    }));
                    users.push((point, writes));
                }
            }
        }
    }
    found
}

#[test]
fn vectors_cover_every_dependence_and_are_mostly_exact() {
    const NESTS: usize = 400;
    let (mut rng, mut exact) = (Rng::with_seed(1), 0);
    for _ in 0..NESTS {
        let nest = random_nest(&mut rng);
        let f = function(&nest);
        let (polynomials, root) =
            (Polynomials::new(&f), f.insts(&f.body).find_map(Inst::as_loop).unwrap());
        let accesses = Accesses::of(&f, &polynomials, root);
        let (dependences, conditions) = accesses.dependences().unwrap();
        let vectors = dependences.iter().map(|it| {
            (
                [it.source.writes, it.sink.writes],
                it.directions.iter().map(|&(_, direction)| direction).collect(),
            )
        });
        let (vectors, mut seen): (BTreeSet<Vector>, _) = (vectors.collect(), BTreeSet::new());
        for n in 0..7 {
            if conditions.iter().all(|it| it.range_with(|_| Interval::point(n.into())).low >= 0) {
                seen.extend(brute_force(&nest, n));
            }
        }
        assert!(seen.is_subset(&vectors), "{nest:?} misses {:?}", seen.difference(&vectors));
        exact += usize::from(seen == vectors);
    }
    assert!(2 * exact > NESTS, "only {exact} are exact");
}
