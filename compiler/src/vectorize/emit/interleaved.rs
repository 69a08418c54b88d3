//! Computes records as they lie in memory, where their members are computed alike.
//!
//! A complex product or a gain on each channel then needs no members taken apart and woven together
//! again. A vector's worth of records is as many *chunks* as a record has members, each a vector of
//! consecutive elements.

use rustc_hash::FxHashMap;

use crate::ir::{Builder, Inst, Op, Scalar, Value};
use crate::vectorize::shuffles::pick;

/// The most tuples that one store is traced through.
const MOST_TUPLES: usize = 512;

/// A vector for each member, unless that member does not matter.
type Tuple = Vec<Option<Value>>;

/// The chunks of each load of records, by its first member.
pub type Chunks = FxHashMap<Value, Vec<Value>>;

/// The chunks whose members are `members`. Those of `known` members are given.
pub fn interleave(
    b: &mut Builder,
    loaded: &Chunks,
    members: &[Value],
    known: Option<(Vec<Value>, Vec<Value>)>,
) -> Vec<Value> {
    let tuple = |members: &[Value]| members.iter().copied().map(Some).collect::<Tuple>();
    let lanes = b.ty(members[0]).lanes().map_or(1, |lanes| lanes.min as usize);
    let mut weaver = Weaver {
        b,
        loaded,
        lanes,
        factor: members.len(),
        woven: known.into_iter().map(|(members, chunks)| (tuple(&members), chunks)).collect(),
        reads_records: FxHashMap::default(),
        visits: 0,
    };
    let members = tuple(members);
    weaver.chunks(&members).unwrap_or_else(|| weaver.moved(&members))
}

struct Weaver<'w> {
    b: &'w mut Builder,
    loaded: &'w Chunks,
    lanes: usize,
    factor: usize,
    woven: FxHashMap<Tuple, Vec<Value>>,
    reads_records: FxHashMap<Value, bool>,
    visits: usize,
}

impl Weaver<'_> {
    fn chunks(&mut self, tuple: &Tuple) -> Option<Vec<Value>> {
        if let Some(known) = self.woven.get(tuple) {
            return Some(known.clone());
        }
        self.visits = Some(self.visits + 1).filter(|&visits| visits < MOST_TUPLES)?;
        let chunks = dslc_dsl::limits::with_stack(|| self.weave(tuple))?;
        self.woven.insert(tuple.clone(), chunks.clone());
        Some(chunks)
    }

    fn weave(&mut self, tuple: &Tuple) -> Option<Vec<Value>> {
        let members: Vec<Value> = tuple.iter().flatten().copied().collect();
        let is_one = members.iter().all(|&member| member == members[0]);
        let reads_records = members.iter().any(|&member| self.reads_records(member));
        let is_negated = |member: &Value| {
            self.b.elem(*member).is_float() && self.b.operands::<1>(*member, &Op::Neg).is_some()
        };
        let is_computed_alike = members.iter().all(|&member| self.are_alike(member, members[0]));
        if is_computed_alike && self.computation(members[0]).is_some() && (reads_records || !is_one)
        {
            self.operation(tuple)
        } else if members.iter().any(is_negated) && !is_one {
            self.with_signs(tuple)
        } else if !reads_records || members.iter().all(|&member| self.computation(member).is_none())
        {
            Some(self.moved(tuple))
        } else {
            self.by_kind(tuple)
        }
    }

    fn computation(&self, vector: Value) -> Option<&Inst> {
        self.b.def(vector).filter(|inst| inst.op.is_lanewise())
    }

    /// Whether one operation on chunks can stand for both.
    fn are_alike(&self, a: Value, b: Value) -> bool {
        let form =
            |vector| self.computation(vector).map(|inst| (&inst.op, self.b.types(&inst.args)));
        form(a) == form(b)
    }

    /// The chunks that `vector` is a member of, and its number.
    fn member_of(&self, vector: Value) -> Option<(&[Value], usize)> {
        let members = &self.b.def(vector)?.results;
        let chunks = self.loaded.get(&members[0]).filter(|_| members.len() == self.factor)?;
        Some((chunks, members.iter().position(|&member| member == vector)?))
    }

    fn reads_records(&mut self, vector: Value) -> bool {
        if let Some(&known) = self.reads_records.get(&vector) {
            return known;
        }
        let args = self.computation(vector).map_or(Vec::new(), |inst| inst.args.clone());
        let reads = self.member_of(vector).is_some()
            || dslc_dsl::limits::with_stack(|| args.into_iter().any(|arg| self.reads_records(arg)));
        self.reads_records.insert(vector, reads);
        reads
    }

    /// Each chunk from its elements, which `source` finds by chunk, lane and member.
    fn arranged(
        b: &mut Builder,
        [lanes, factor]: [usize; 2],
        source: impl Fn(usize, usize) -> Option<(Value, usize)>,
    ) -> Vec<Value> {
        // A chunk that is shorter than a record may hold no member that matters.
        let any = (0..factor).find_map(|member| source(0, member)).map(|(vector, _)| vector);
        let chunk = |c: usize| {
            let element = |j: usize| source((c * lanes + j) / factor, (c * lanes + j) % factor);
            let is_needed = (0..lanes).any(|j| element(j).is_some());
            if is_needed {
                pick(b, (0..lanes).map(element).collect())
            } else {
                any.expect("some member matters")
            }
        };
        (0..factor).map(chunk).collect()
    }

    /// Members that are not computed here: loaded, the same in every lane, or computed apart.
    fn moved(&mut self, tuple: &Tuple) -> Vec<Value> {
        let (lanes, factor) = (self.lanes, self.factor);
        let origin = |member: &Option<Value>| {
            let vector = (*member)?;
            let is_uniform = self.b.constant(vector).is_some()
                || self.b.operands::<1>(vector, &Op::Splat).is_some();
            Some((
                vector,
                is_uniform,
                self.member_of(vector).map(|(chunks, r)| (chunks.to_vec(), r)),
            ))
        };
        let origins: Vec<_> = tuple.iter().map(origin).collect();
        Self::arranged(self.b, [lanes, factor], |record, member| {
            Some(match origins[member].as_ref()? {
                (_, _, Some((chunks, r))) => {
                    (chunks[(record * factor + r) / lanes], (record * factor + r) % lanes)
                }
                &(vector, true, _) => (vector, (record * factor + member) % lanes),
                &(vector, ..) => (vector, record),
            })
        })
    }

    /// One operation for all members.
    fn operation(&mut self, tuple: &Tuple) -> Option<Vec<Value>> {
        let first = tuple.iter().flatten().next().copied()?;
        let model = self.computation(first)?.clone();
        let commutes = model.op.may_swap(self.b.elem(first)) || model.op == Op::MulAdd;
        let mut flags = model.flags;
        let mut operands = |member: &Option<Value>| {
            let inst = self.computation((*member)?)?;
            flags &= inst.flags;
            let mut args = inst.args.clone();
            let kinship = |a: usize, b: usize| self.kinship(args[a], model.args[b]);
            if commutes && kinship(0, 1) + kinship(1, 0) > kinship(0, 0) + kinship(1, 1) {
                args.swap(0, 1);
            }
            Some(args)
        };
        let args: Vec<_> = tuple.iter().map(&mut operands).collect();
        let column = |k: usize| args.iter().map(|own| Some(own.as_ref()?[k])).collect();
        let columns: Vec<Vec<Value>> =
            (0..model.args.len()).map(|k| self.chunks(&column(k))).collect::<Option<_>>()?;
        self.b.span = model.span;
        let ty = self.b.ty(first);
        let chunk = |c: usize| {
            let args: Vec<Value> = columns.iter().map(|column| column[c]).collect();
            self.b.typed_with(model.op.clone(), &args, ty, flags)
        };
        Some((0..self.factor).map(chunk).collect())
    }

    /// How well two operands would go into one tuple.
    fn kinship(&self, mut a: Value, mut b: Value) -> u32 {
        let mut score = 0;
        for _ in 0..4 {
            [a, b] = [a, b].map(|x| self.b.operands(x, &Op::Neg).map_or(x, |[inner]| inner));
            if a == b || (self.b.def_id(a).is_some() && self.b.def_id(a) == self.b.def_id(b)) {
                return score + 4;
            }
            let ops = [a, b].map(|x| self.b.def(x).map(|inst| &inst.op));
            score += u32::from(ops[0] == ops[1]);
            match (self.computation(a), self.computation(b)) {
                (Some(x), Some(y)) if x.op == y.op => [a, b] = [x.args[0], y.args[0]],
                _ => break,
            }
        }
        score
    }

    /// Some members are negated, which flips a bit in their lanes.
    fn with_signs(&mut self, tuple: &Tuple) -> Option<Vec<Value>> {
        let ty = self.b.ty(tuple.iter().flatten().next().copied()?);
        let bits = Scalar::int(ty.elem().bits(), true);
        let split = |member: &Option<Value>| {
            let inner = member.and_then(|vector| self.b.operands(vector, &Op::Neg));
            let sign =
                self.b.int(ty.with_elem(bits), if inner.is_some() { bits.lowest() } else { 0 });
            (inner.map(|[inner]| inner).or(*member), Some(sign))
        };
        let (magnitudes, signs): (Tuple, Tuple) = tuple.iter().map(split).unzip();
        let pairs = self.chunks(&magnitudes)?.into_iter().zip(self.chunks(&signs)?);
        let flipped = pairs.map(|(magnitude, sign)| {
            let plain = self.b.cast(Op::Bitcast, magnitude, bits);
            let signed = self.b.op(Op::Xor, &[plain, sign]);
            self.b.cast(Op::Bitcast, signed, ty.elem())
        });
        Some(flipped.collect())
    }

    /// Computes each kind of member in all lanes, and blends them. A sum and a difference share
    /// their operands.
    fn by_kind(&mut self, tuple: &Tuple) -> Option<Vec<Value>> {
        let (lanes, factor) = (self.lanes, self.factor);
        let op_of = |weaver: &Self, vector| weaver.computation(vector).map(|inst| inst.op.clone());
        let adds = |&vector: &Value| matches!(op_of(self, vector), Some(Op::Add | Op::Sub));
        let shares_operands = tuple.iter().flatten().all(adds);
        let mut kinds: Vec<Option<Vec<Value>>> = Vec::new();
        for &member in tuple {
            let Some(member) = member else {
                kinds.push(None);
                continue;
            };
            let mut kin = tuple.clone();
            for other in &mut kin {
                *other = match *other {
                    Some(other) if self.are_alike(other, member) => Some(other),
                    Some(other) if shares_operands => {
                        let (op, inst) = (op_of(self, member)?, self.computation(other)?.clone());
                        Some(self.b.op(op, &inst.args))
                    }
                    _ => None,
                };
            }
            kinds.push(Some(self.chunks(&kin)?));
        }
        Some(Self::arranged(self.b, [lanes, factor], |record, member| {
            let at = record * factor + member;
            Some((kinds[member].as_ref()?[at / lanes], at % lanes))
        }))
    }
}
