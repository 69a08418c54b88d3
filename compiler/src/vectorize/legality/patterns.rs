//! How the lanes of each load and store reach memory.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Analysis, has_32_bit_positions};
use crate::analysis::dependence::{Access, Accesses};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, Inst, Interval, Op, Scalar, Value};
use crate::loops::Assumption;
use crate::vectorize::if_conversion::condition_of;
use crate::vectorize::load_speculation::is_speculated;
use crate::vectorize::recurrence::{Boxed, Reduction};

/// The most members in a record.
pub const MAX_GROUP: u64 = 8;
/// A table of this many bytes may be kept in registers.
const MAX_TABLE_BYTES: i128 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AccessPattern {
    /// A load of the same element for every lane.
    Uniform,
    /// One member of records of `|slope|` elements; with a slope of 1 or -1, consecutive elements.
    Strided {
        slope: i64,
        member: u32,
    },
    /// A load at `uniform + index / factor`, where `index` counts up by one.
    Repeated {
        factor: u32,
        index: Value,
    },
    /// At the cursor that is the recurrence of this number.
    Cursor(usize),
    /// A load at a uniform position plus an offset below `entries`.
    Table {
        entries: u32,
    },
    /// One of `size` stores to consecutive elements, in lanes that are whole rows apart.
    Column {
        member: u32,
        size: u32,
    },
    /// A load of one of `span` consecutive elements, which each lane has in a place of its own.
    Neighbours {
        member: u32,
        span: u32,
    },
    Scattered,
}

/// An access that reaches more than the source does. Vector code stops where that would leave the array.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Overread {
    pub array: ArrayId,
    /// Of a record's first element.
    pub position: Polynomial,
    pub slope: i64,
}

#[derive(Debug, Default)]
pub struct AccessPatterns {
    /// With whether the access ignores its own condition. A store that does is blended.
    pub(super) by_access: FxHashMap<*const Inst, (AccessPattern, bool)>,
    pub overreads: Vec<Overread>,
    /// The access to consecutive elements that is most worth aligning.
    pub anchor: Option<(ArrayId, Polynomial)>,
    /// Steps must begin where this index is a multiple of this factor.
    pub phase: Option<(Polynomial, u32)>,
}

impl AccessPatterns {
    pub fn pattern(&self, access: &Inst) -> &AccessPattern {
        &self.by_access[&std::ptr::from_ref(access)].0
    }

    /// Whether `store` writes back the elements that the source leaves alone.
    pub fn is_blended(&self, store: &Inst) -> bool {
        self.by_access[&std::ptr::from_ref(store)].1
    }

    /// The condition that the vector access must respect.
    pub fn condition(&self, access: &Inst) -> Option<Value> {
        let is_ignored =
            access.op.reads().is_some() && self.by_access[&std::ptr::from_ref(access)].1;
        condition_of(access).filter(|_| !is_ignored)
    }
}

impl<'a> Analysis<'a> {
    pub(super) fn patterns(
        &self,
        accesses: &Accesses<'a>,
        recurrences: &[Boxed<'a>],
        assumptions: &mut Vec<Assumption>,
    ) -> AccessPatterns {
        let mut records: FxHashMap<_, Vec<i64>> = FxHashMap::default();
        for access in &accesses.all {
            records.entry(record_of(access)).or_default().push(access.position.constant_term());
        }
        let mut patterns = AccessPatterns::default();
        let (has_checks, first_check) = (self.has_checks(), self.first_check());

        let mut certain: FxHashSet<_> = FxHashSet::default();
        for access in accesses.all.iter().filter(|access| self.is_certain(access, first_check)) {
            certain.insert((access.array, access.position.clone()));
        }
        let bitmap = recurrences.iter().find_map(|recurrence| {
            let store = recurrence.bitmap_store()?;
            Some((store.op.writes()?, self.quotient(&self.polynomials.of(store.args[0]))?))
        });
        patterns.phase = bitmap.map(|(_, (factor, index))| (self.polynomials.of(index), factor));
        let written: Vec<ArrayId> =
            accesses.all.iter().filter(|a| a.writes).map(|a| a.array).collect();
        let mut gathers = Vec::new();
        for access in &accesses.all {
            let moves = |it: &Boxed<'_>| {
                it.as_compress_index()
                    .is_some_and(|cursor| cursor.users.contains(&access.inst.args[0]))
            };
            let slope =
                self.uniformity.slope(&access.position).and_then(|slope| slope.as_constant());
            let is_constant = !written.contains(&access.array);
            let found = if let Some(cursor) = recurrences.iter().position(moves) {
                Some((AccessPattern::Cursor(cursor), false))
            } else if let Some((_, (factor, index))) =
                bitmap.filter(|&(array, _)| array == access.array)
            {
                Some((AccessPattern::Repeated { factor, index }, false))
            } else if let Some(slope) = slope {
                let kin = &records[&record_of(access)];
                // A record whose ends the source is sure to touch lies inside the array.
                let is_inside = |record: &Overread| {
                    [0, slope.abs().max(1) - 1].iter().all(|&member| {
                        certain.contains(&(record.array, record.position.plus(member)))
                    })
                };
                let regular = self.regular(accesses, access, slope, kin, has_checks, is_inside);
                regular.map(|(pattern, overread)| {
                    let overread = overread
                        .filter(|_| !access.writes || self.blends(access, slope, kin, &certain));
                    let ignores_condition = overread.is_some();
                    patterns.overreads.extend(overread.filter(|record| !is_inside(record)));
                    (pattern, ignores_condition)
                })
            } else if is_constant {
                self.repeated(access, &mut patterns)
                    .or_else(|| self.table(access, has_checks, assumptions))
            } else {
                None
            };
            let found = found.unwrap_or_else(|| {
                let (_, offset) = access.position.partition(|atom| !self.uniformity.varies(atom));
                let is_gather = !access.writes && !self.target.scalable;
                // A lane that is turned off reads the first element, and so counts from there.
                let measured = if is_gather { &access.position } else { &offset };
                if !measured.range(self.f).fits(Scalar::I32) {
                    assumptions.push(has_32_bit_positions(access.array));
                }
                if is_gather && condition_of(access.inst).is_some() {
                    assumptions.push(Assumption::Length(access.array, Interval::at_least(1)));
                }
                gathers.extend((is_gather && is_constant).then_some(access));
                let column = self.column(accesses, access, &records[&record_of(access)]);
                (column.unwrap_or(AccessPattern::Scattered), false)
            });
            patterns.by_access.insert(access.inst, found);
        }
        self.join_neighbours(&gathers, &mut patterns, assumptions);
        let is_consecutive = |access: &&Access<'a>| {
            matches!(patterns.pattern(access.inst), AccessPattern::Strided { slope: 1, .. })
                && self.is_statement(access)
                && access
                    .position
                    .atoms()
                    .all(|atom| atom == self.l.counter || !self.f.is_inside(atom, self.l.body))
        };
        let weight = |access: &&Access<'a>| (self.f.array(access.array).elem.bits(), access.writes);
        let anchor = accesses.all.iter().rev().filter(is_consecutive).max_by_key(weight);
        patterns.anchor = anchor.map(|access| (access.array, access.position.clone()));
        patterns.overreads.sort();
        patterns.overreads.dedup();
        assumptions.extend(
            self.f
                .walk(self.l.body)
                .filter_map(|inst| self.float_ramp(inst))
                .map(|line| Assumption::Within(line, Interval::of(Scalar::I32))),
        );
        patterns
    }

    /// Whether `store`, whose lanes are `slope` apart, is better done as a load, a blend and a
    /// plain store, and may be. `offsets` are the constant terms of its kin.
    fn blends(
        &self,
        store: &Access<'a>,
        slope: i64,
        offsets: &[i64],
        certain: &FxHashSet<(ArrayId, Polynomial)>,
    ) -> bool {
        let statement = self.f.inst(self.l.body.insts[store.statement]);
        let is_conditional = condition_of(store.inst).is_some()
            || (matches!(statement.op, Op::If { .. }) && self.uniformity.varies(statement.args[0]));
        let members: FxHashSet<i64> = offsets.iter().map(|it| it.rem_euclid(slope)).collect();
        let has_gaps = members.len() < slope.unsigned_abs() as usize;
        // What the source is sure to touch is no gap of a strided array.
        let is_element =
            slope.abs() == 1 && certain.contains(&(store.array, store.position.clone()));
        let is_allowed = self.f.may_store_back(store.array)
            || (self.f.is_exclusive && is_element && !self.f.array(store.array).is_scratch());
        (is_conditional || has_gaps) && is_allowed && !self.target.predicated
    }

    pub(super) fn teams(
        &self,
        recurrences: &[Boxed<'a>],
        patterns: &AccessPatterns,
    ) -> Vec<Vec<usize>> {
        let factor = self.f.walk(self.l.body).find_map(|inst| match inst.op {
            Op::Load(_) => match *patterns.pattern(inst) {
                AccessPattern::Strided { slope: slope @ 2.., .. } => Some(slope as usize),
                _ => None,
            },
            _ => None,
        });
        let Some(factor) = factor else { return Vec::new() };
        let mut kinds: Vec<(_, Vec<(usize, usize)>)> = Vec::new();
        for (number, recurrence) in recurrences.iter().enumerate() {
            if let Some(&Reduction { slot, combine, .. }) = recurrence.as_reduction()
                && self.f.elem(self.l.carried[slot]) != Scalar::Bool
            {
                // Their accumulators must start alike.
                let is_zero =
                    self.f.constant(self.l.initial[slot]).is_some_and(|it| it.bits() == 0);
                let kind = (combine, self.f.elem(self.l.carried[slot]), is_zero);
                match kinds.iter_mut().find(|(other, _)| *other == kind) {
                    Some((_, members)) => members.push((slot, number)),
                    None => kinds.push((kind, vec![(slot, number)])),
                }
            }
        }
        kinds.iter_mut().for_each(|(_, members)| members.sort());
        let teams = kinds.iter().flat_map(|(_, members)| members.chunks_exact(factor));
        teams.map(|team| team.iter().map(|&(_, number)| number).collect()).collect()
    }

    /// An access whose lanes are `slope` apart, and what it reaches beyond the source: a store, if
    /// it is blended. `offsets` are the constant terms of its kin.
    fn regular(
        &self,
        accesses: &Accesses<'a>,
        access: &Access<'a>,
        slope: i64,
        offsets: &[i64],
        has_checks: bool,
        is_inside: impl Fn(&Overread) -> bool,
    ) -> Option<(AccessPattern, Option<Overread>)> {
        if slope.unsigned_abs() > MAX_GROUP || (slope == 0 && access.writes) {
            return None;
        }
        let size = slope.abs().max(1);
        let least = offsets.iter().min()?;
        let member = access.position.constant_term().wrapping_sub(*least).rem_euclid(size);
        let pattern = if slope == 0 {
            AccessPattern::Uniform
        } else {
            AccessPattern::Strided { slope, member: member as u32 }
        };
        let position = access.position.plus(-member);
        let is_fixed = accesses.is_invariant(&position.linear_in(self.l.counter)?.1);
        if access.writes {
            return Some((
                pattern,
                is_fixed.then_some(Overread { array: access.array, position, slope }),
            ));
        }
        // Masks are dear without predicates, and most of all on narrow elements. But a check may be
        // there because the condition keeps the load inside its array. After an exit, a mask would make
        // each load wait for the test before it.
        let is_narrow =
            self.f.array(access.array).elem.bits() < 32 || self.target.register_bits < 256;
        let shuns_mask = (!self.target.predicated && (is_narrow || !has_checks))
            || slope == 0
            || self.has_exit()
            || is_speculated(self.f, access.inst);
        let drops_mask = is_fixed && shuns_mask && condition_of(access.inst).is_some();
        // Only a position that is known before the loop can shorten its range.
        let record = Overread { array: access.array, position, slope };
        (size == 1 || is_fixed || is_inside(&record))
            .then(|| (pattern, (size > 1 || drops_mask).then_some(record)))
    }

    fn column(
        &self,
        accesses: &Accesses<'a>,
        access: &Access<'a>,
        offsets: &[i64],
    ) -> Option<AccessPattern> {
        let (least, size) = (*offsets.iter().min()?, offsets.len());
        let is_block = self.is_independent
            && size > 1
            && size <= 64
            && self.uniformity.slope(&access.position).is_some();
        let mut kin = accesses.all.iter().filter(|other| is_block && other.array == access.array);
        let is_plain = |other: &Access<'a>| {
            other.writes && condition_of(other.inst).is_none() && self.is_statement(other)
        };
        let is_whole = (0..size).all(|k| offsets.contains(&least.wrapping_add(k as i64)));
        (is_whole && kin.clone().count() == size && kin.all(is_plain)).then(|| {
            AccessPattern::Column {
                member: access.position.constant_term().wrapping_sub(least) as u32,
                size: size as u32,
            }
        })
    }

    /// The factor and the index of a position `uniform + index / factor`, whose index counts up.
    pub fn quotient(&self, position: &Polynomial) -> Option<(u32, Value)> {
        let (_, offset) = position.partition(|atom| !self.uniformity.varies(atom));
        let quotient = offset.atoms().next().filter(|&atom| offset == Polynomial::atom(atom))?;
        let inst = self.f.def(quotient)?;
        let (&index, by) = (inst.args.first()?, self.f.int_constant(*inst.args.get(1)?)?);
        let factor = match inst.op {
            Op::Shr if (1..=6).contains(&by) => 1 << by,
            Op::Div if matches!(by, 2 | 4 | 8 | 16 | 32 | 64) && self.f.range(index).low >= 0 => {
                by as u32
            }
            _ => return None,
        };
        let (slope, rest) = self.polynomials.of(index).linear_in(self.l.counter)?;
        let is_regular = slope.as_constant() == Some(1)
            && self.f.elem(index) == Scalar::I64
            && rest.atoms().all(|atom| !self.f.is_inside(atom, self.l.body));
        is_regular.then_some((factor, index))
    }

    fn repeated(
        &self,
        access: &Access<'a>,
        patterns: &mut AccessPatterns,
    ) -> Option<(AccessPattern, bool)> {
        let (factor, index) = self.quotient(&access.position)?;
        let line = self.polynomials.of(index);
        let is_regular =
            condition_of(access.inst).is_none() && !self.has_exit() && self.is_statement(access);
        let phase = is_regular.then(|| patterns.phase.get_or_insert((line.clone(), factor)))?;
        // A step that begins at a multiple of the larger factor begins at one of the smaller.
        phase.1 = if phase.0 == line { phase.1.max(factor) } else { return None };
        Some((AccessPattern::Repeated { factor, index }, false))
    }

    fn table(
        &self,
        access: &Access<'a>,
        has_checks: bool,
        assumptions: &mut Vec<Assumption>,
    ) -> Option<(AccessPattern, bool)> {
        let (base, offset) = access.position.partition(|atom| !self.uniformity.varies(atom));
        let (array, range) = (self.f.array(access.array), offset.range(self.f));
        let most = MAX_TABLE_BYTES * 8 / i128::from(array.elem.bits());
        let entries = range.within(0, most - 1).then(|| range.high as u32 + 1)?;
        let end = u32::try_from(base.as_constant()?).ok()?.checked_add(entries)?;
        match array.fixed_len() {
            Some(len) => (end <= len).then_some(())?,
            // With no check left, the table is most likely known to be that long.
            None if has_checks || condition_of(access.inst).is_some() => return None,
            None => {
                assumptions.push(Assumption::Length(access.array, Interval::at_least(end.into())))
            }
        }
        (array.elem != Scalar::Bool).then_some((AccessPattern::Table { entries }, true))
    }

    /// The line that `inst` converts to a float, if it can be taken through `i32`.
    pub fn float_ramp(&self, inst: &Inst) -> Option<Polynomial> {
        let converts = inst.op == Op::Convert && self.f.elem(inst.result()).is_float();
        let line = (converts && self.f.elem(inst.args[0]) == Scalar::I64)
            .then(|| self.polynomials.of(inst.args[0]))?;
        let (slope, rest) = line.linear_in(self.l.counter)?;
        let is_fixed = rest.atoms().all(|atom| !self.f.is_inside(atom, self.l.body));
        (is_fixed && matches!(slope.as_constant(), Some(1 | -1))).then_some(line)
    }
}

/// Accesses with the same key differ by constants, and may be members of one record.
pub(super) fn record_of(access: &Access<'_>) -> (ArrayId, bool, Polynomial) {
    (
        access.array,
        access.writes,
        access.position.plus(access.position.constant_term().wrapping_neg()),
    )
}
