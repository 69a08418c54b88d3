//! Works out, in a run's prelude, how a group is cut into tiles: each stage's lead, each array's window,
//! and sizes with which the windows stay in the cache.
//!
//! In the tile that starts at time `t`, a stage runs its iterations from `pace * t + lead` on. Across the
//! rows it runs those of the strip, and its margins.

use std::collections::BTreeMap;

use super::arithmetic::{Arithmetic, Index};
use super::groups::{Group, rereads};
use super::reach::{Offsets, Run, Stage};
use crate::analysis::polynomial::Polynomial;
use crate::ir::{ArrayId, Function, Interval, Op, Rewriter, Type, Value};
use crate::loops::{Assumption, Iterations, guard};
use crate::target::Cpu;

/// Bounds every counter, offset and stride. Leads are sums of these over the stages, times a pace.
pub const LIMIT: i64 = 1 << 40;

/// Bounds what is derived from them, and tells as much to the intervals.
pub const DERIVED_LIMIT: i64 = 1 << 54;
/// A count of rows under `LIMIT` and a stride have this many leading zeros together, so no position wraps.
const LEADING_ZEROS: i64 = 80;
/// A tile has this many times the rows that it hands on to the next, since those are copied.
const ROWS_PER_KEPT_ROW: i64 = 4;
/// And a strip has this many times the columns that its neighbours compute too.
const COLUMNS_PER_SHARED_COLUMN: i64 = 16;
/// The iterations of a single loop in a tile, and the columns of a strip, are multiples of this.
const WHOLE_VECTORS: i64 = 64;
/// Likewise the rows of a tile, which may be jammed.
const WHOLE_JAMS: i64 = 4;
/// And those of a matrix product, which fill register tiles, and have to repay its panels.
const PRODUCT_ROWS: i64 = 48;

/// Equal pieces of a range.
#[derive(Clone, Copy)]
pub struct Pieces {
    pub start: Value,
    pub size: Value,
    pub count: Value,
}

pub struct Tiles {
    pub times: Pieces,
    pub leads: Vec<Value>,
    /// With each stage's margins, which are added to the two ends of a strip.
    pub strips: Option<(Pieces, Vec<[Value; 2]>)>,
    pub windows: BTreeMap<ArrayId, Window>,
}

/// The part of a folded array that one tile needs.
#[derive(Clone, Copy)]
pub struct Window {
    /// Its first row and column at time zero, in a strip that starts at zero.
    pub corner: [Value; 2],
    /// Its columns for one of the strip's.
    pub column_rate: i64,
    pub pitch: Value,
    /// How many elements a tile moves on by, and how many after those the next tile still needs.
    pub advance: Value,
    pub kept: Value,
}

/// [`Offsets`], computed.
#[derive(Clone, Copy)]
pub struct Band<T> {
    pub rate: i64,
    pub low: T,
    pub high: T,
}

/// What is known of one stage.
pub struct Member {
    pub ranges: Vec<[Value; 2]>,
    /// For each link that it touches: whether it writes, and its rows and, in strips, its columns.
    pub bands: BTreeMap<ArrayId, (bool, Vec<Band<Value>>)>,
}

pub const ROWS: usize = 0;
const COLUMNS: usize = 1;

impl Tiles {
    /// Also allocates the windows, and guards all that they rely on.
    pub fn new<'a>(rw: &mut Rewriter<'a>, run: &Run<'a>, group: &Group, cpu: &Cpu) -> Self {
        let (f, stages) = (rw.source, group.stages(run));
        let all = Iterations::of(rw, stages[0].l);
        let mut assumptions = Vec::new();
        let members: Vec<_> =
            stages.iter().map(|stage| Member::new(rw, stage, group, &mut assumptions)).collect();
        let strides = group
            .links
            .keys()
            .map(|&array| (array, bounded(rw, &run.strides[&array], &mut assumptions)));
        let strides: BTreeMap<_, _> = strides.collect();
        assumptions.sort();
        assumptions.dedup();
        let are_small = all.test(rw, &assumptions);
        guard(&mut rw.b, are_small, &[]);

        let (unit, budget) = unit_and_budget(f, run, group, cpu);
        let bytes = group
            .links
            .keys()
            .map(|&array| (array, i64::from(f.array(array).elem.bits() / 8)))
            .collect();
        let m = Arithmetic::new(&mut rw.b);
        let mut planner = Planner {
            m: &m,
            group,
            members: &members,
            strides: &strides,
            bytes,
            cpu,
            tests: Vec::new(),
        };
        let is_producer: Vec<_> = stages.iter().map(|stage| group.is_producer(stage)).collect();
        let tiles = planner.plan(unit, budget, &is_producer);
        let tests = planner.tests;

        let holds = rw.b.all(tests);
        guard(&mut rw.b, holds, &[]);
        for (&array, window) in &tiles.windows {
            let count = rw.b.op(Op::Add, &[window.advance, window.kept]);
            let succeeds = rw.b.typed(Op::Allocate(array), &[count], Type::BOOL);
            guard(&mut rw.b, succeeds, &[]);
        }
        tiles
    }
}

/// What a tile's rows are a multiple of, and the bytes that its part of the links should take.
fn unit_and_budget(f: &Function, run: &Run<'_>, group: &Group, cpu: &Cpu) -> (i64, i64) {
    let has_product = group.stages(run).iter().any(|stage| rereads(f, stage));
    let unit = if has_product {
        PRODUCT_ROWS
    } else if group.is_thin(run) {
        WHOLE_VECTORS
    } else {
        WHOLE_JAMS
    };
    // Windows then fit the stack too, with the rows that they keep.
    let fits_first_cache = !has_product && !group.folded.is_empty();
    (unit, if fits_first_cache { cpu.resident_bytes() / 4 * 3 } else { cpu.l2_bytes / 2 }.into())
}

/// Whether all of the group's links would fit one tile.
pub fn fit_one(rw: &mut Rewriter<'_>, run: &Run<'_>, group: &Group, cpu: &Cpu) -> Value {
    let f = rw.source;
    let lengths = group.links.keys().map(|&array| {
        let allocation = f.insts(run.block).find(|inst| inst.op == Op::Allocate(array));
        let len = allocation
            .map(|inst| rw.get(inst.args[0]))
            .unwrap_or_else(|| rw.b.op(Op::Len(array), &[]));
        (len, i64::from(f.array(array).elem.bits() / 8))
    });
    let (lengths, (_, budget)) = (Vec::from_iter(lengths), unit_and_budget(f, run, group, cpu));
    let m = Arithmetic::new(&mut rw.b);
    let bytes = lengths
        .into_iter()
        .fold(m.of(0), |sum, (len, size)| sum + m.of(len).min(budget + 1) * size);
    bytes.with(Op::Le, budget).value
}

fn bounded(
    rw: &mut Rewriter<'_>,
    polynomial: &Polynomial,
    assumptions: &mut Vec<Assumption>,
) -> Value {
    let sides = [1, -1].map(|sign| polynomial.times(sign).plus(LIMIT));
    assumptions.extend(
        sides.into_iter().filter(|side| side.range(rw.source).low < 0).map(Assumption::NonNegative),
    );
    rw.evaluate(polynomial)
}

impl Member {
    pub fn new(
        rw: &mut Rewriter<'_>,
        stage: &Stage<'_>,
        group: &Group,
        assumptions: &mut Vec<Assumption>,
    ) -> Self {
        let loops = [Some(stage.l), stage.across.filter(|_| group.has_strips)];
        let ranges: Vec<_> = loops.iter().flatten().map(|l| [l.start, l.end]).collect();
        let within = Interval::new((-LIMIT).into(), LIMIT.into());
        assumptions.extend(
            ranges
                .iter()
                .flatten()
                .map(|&bound| Assumption::value_within(rw.source, bound, within)),
        );
        let mut band = |offsets: &Offsets| {
            let [low, high] =
                [(&offsets.low, Op::Min), (&offsets.high, Op::Max)].map(|(bounds, choice)| {
                    let values: Vec<_> =
                        bounds.iter().map(|bound| bounded(rw, bound, assumptions)).collect();
                    values
                        .into_iter()
                        .reduce(|a, b| rw.b.op(choice.clone(), &[a, b]))
                        .expect("the stage has an access")
                });
            Band { rate: offsets.rate, low, high }
        };
        let links = stage.reaches.iter().filter(|(array, _)| group.links.contains_key(array));
        let bands = links.map(|(&array, reach)| {
            let axes = [&reach.rows, &reach.columns].into_iter().take(ranges.len()).flatten();
            (array, (reach.writes, axes.map(&mut band).collect()))
        });
        let bands = bands.collect();
        Self {
            ranges: ranges.iter().map(|range| range.map(|bound| rw.get(bound))).collect(),
            bands,
        }
    }
}

struct Planner<'m, 'b> {
    m: &'m Arithmetic<'b>,
    group: &'m Group,
    members: &'m [Member],
    strides: &'m BTreeMap<ArrayId, Value>,
    /// The size of each link's elements.
    bytes: BTreeMap<ArrayId, i64>,
    cpu: &'m Cpu,
    tests: Vec<Value>,
}

impl<'m, 'b> Planner<'m, 'b> {
    fn plan(&mut self, unit: i64, budget: i64, is_producer: &[bool]) -> Tiles {
        let (m, group) = (self.m, self.group);
        let leads = self.leads();
        let shifts: Vec<_> = leads.iter().map(|&lead| [lead, lead]).collect();
        let rows: BTreeMap<_, _> =
            group.links.keys().map(|&array| (array, self.overhang(array, ROWS, &shifts))).collect();
        let most_kept = group.folded.iter().fold(m.of(0), |most, array| most.max(rows[array][1]));
        let least = (most_kept * ROWS_PER_KEPT_ROW).max(unit).round_up(unit);
        let (start, duration) = self.hull(
            ROWS,
            leads.iter().zip(&group.paces).map(|(&lead, &pace)| Some((lead, pace))),
            unit,
        );

        let strips = group.has_strips.then(|| {
            let margins = self.margins(is_producer);
            let columns: BTreeMap<_, _> = group
                .links
                .keys()
                .map(|&array| (array, self.overhang(array, COLUMNS, &margins)))
                .collect();
            let (start, width) =
                self.hull(COLUMNS, is_producer.iter().map(|it| (!it).then(|| (m.of(0), 1))), 1);
            let column_bytes = group.links.iter().fold(m.of(0), |sum, (&array, &pace)| {
                sum + (least.min(duration) * pace + rows[&array][1])
                    * (self.column_rate(array) * self.bytes[&array])
            });
            let shared = columns.values().fold(m.of(0), |most, overhang| most.max(overhang[1]));
            let size =
                width.within_budget(column_bytes, (self.cpu.l2_bytes / 2).into(), |fitting| {
                    let count = width.div_ceil(
                        fitting.max(shared * COLUMNS_PER_SHARED_COLUMN).max(WHOLE_VECTORS),
                    );
                    width.div_ceil(count.max(1)).round_up(WHOLE_VECTORS).min(width)
                });
            (
                Pieces {
                    start: start.value,
                    size: size.value,
                    count: width.div_ceil(size.max(1)).value,
                },
                margins,
                columns,
            )
        });

        let pitches = group.links.keys().map(|&array| {
            let Some((strips, _, columns)) = &strips else {
                return (array, m.of(self.strides[&array]));
            };
            let length = m.of(strips.size) * self.column_rate(array) + columns[&array][1];
            // Rows then start on lines, and so do the vectors in them.
            let line = (i64::from(self.cpu.line_bytes) / self.bytes[&array]).max(1);
            (array, length.round_up(line).max(0).min(DERIVED_LIMIT))
        });
        let pitches: BTreeMap<_, _> = pitches.collect();
        let time_bytes = group
            .links
            .iter()
            .fold(m.of(0), |sum, (array, &pace)| sum + pitches[array] * (pace * self.bytes[array]));
        let size = duration.within_budget(time_bytes, budget, |fitting| {
            fitting.round_down(unit).max(least).min(duration)
        });
        let size = size.max(1).min(DERIVED_LIMIT);
        self.test_positions(&pitches);

        let window = |&array: &ArrayId| {
            let ([first_row, kept], pitch) = (rows[&array], pitches[&array]);
            let (first_column, column_rate) = strips
                .as_ref()
                .map_or((m.of(0), 0), |it| (it.2[&array][0], self.column_rate(array)));
            let (advance, kept) = (size * group.links[&array] * pitch.max(0), kept * pitch.max(0));
            (
                array,
                Window {
                    corner: [first_row.value, first_column.value],
                    column_rate,
                    pitch: pitch.value,
                    advance: advance.value,
                    kept: kept.value,
                },
            )
        };
        Tiles {
            times: Pieces {
                start: start.value,
                size: size.value,
                count: duration.div_ceil(size).value,
            },
            leads: leads.iter().map(|lead| lead.value).collect(),
            windows: group.folded.iter().map(window).collect(),
            strips: strips.map(|(strips, margins, _)| {
                (strips, margins.iter().map(|both| both.map(|it| it.value)).collect())
            }),
        }
    }

    fn band(&self, member: usize, array: ArrayId, axis: usize) -> Option<Band<Index<'m, 'b>>> {
        let Band { rate, low, high } = self.members[member].bands.get(&array)?.1[axis];
        Some(Band { rate, low: self.m.of(low), high: self.m.of(high) })
    }

    fn column_rate(&self, array: ArrayId) -> i64 {
        (0..self.members.len())
            .find_map(|member| self.band(member, array, COLUMNS))
            .map_or(1, |band| band.rate)
    }

    /// The later members that depend on this one, with the bands of both along `axis`.
    fn dependents(&self, member: usize, axis: usize) -> Vec<(usize, [Band<Index<'m, 'b>>; 2])> {
        let mut all = Vec::new();
        for (&array, &(writes, _)) in &self.members[member].bands {
            for later in member + 1..self.members.len() {
                let conflicts =
                    self.members[later].bands.get(&array).is_some_and(|other| writes || other.0);
                let both = self.band(member, array, axis).zip(self.band(later, array, axis));
                all.extend(both.filter(|_| conflicts).map(|both| (later, both.into())));
            }
        }
        all
    }

    /// What a stage has yet to touch must lie beyond all that a later one has touched.
    fn leads(&self) -> Vec<Index<'m, 'b>> {
        let mut leads = vec![self.m.of(0); self.members.len()];
        for member in (0..leads.len()).rev() {
            let needed = self.dependents(member, ROWS).into_iter().map(|(later, [own, other])| {
                ((leads[later] - 1) * other.rate + other.high - own.low).div_floor(own.rate) + 1
            });
            leads[member] = needed.reduce(Index::max).unwrap_or(leads[member]);
        }
        leads
    }

    /// A producer runs each iteration that may store a column which its consumers load.
    fn margins(&self, is_producer: &[bool]) -> Vec<[Index<'m, 'b>; 2]> {
        let mut margins = vec![[self.m.of(0); 2]; self.members.len()];
        for member in (0..margins.len()).rev().filter(|&member| is_producer[member]) {
            let needed =
                self.dependents(member, COLUMNS).into_iter().map(|(later, [own, other])| {
                    let [before, after] = margins[later];
                    [
                        before - (own.high - other.low).div_floor(own.rate),
                        after + (other.high - own.low).div_floor(own.rate),
                    ]
                });
            margins[member] =
                needed.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]).unwrap_or(margins[member]);
        }
        margins
    }

    /// Where a tile's part of `array` starts along `axis`, and how much longer it is than the tile, if the
    /// members' ranges are those of the tile plus `shifts`.
    fn overhang(
        &self,
        array: ArrayId,
        axis: usize,
        shifts: &[[Index<'m, 'b>; 2]],
    ) -> [Index<'m, 'b>; 2] {
        let ends = shifts.iter().enumerate().filter_map(|(member, &[start, end])| {
            let Band { rate, low, high } = self.band(member, array, axis)?;
            Some([start * rate + low, (end - 1) * rate + high + 1])
        });
        let [first, past] =
            ends.reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]).expect("a link has users");
        [first, (past - first).max(0)]
    }

    /// The start, which is a multiple of `unit`, and the length of a range that holds all the iterations
    /// along `axis` of the members that are given a lead and a pace.
    fn hull(
        &mut self,
        axis: usize,
        members: impl Iterator<Item = Option<(Index<'m, 'b>, i64)>>,
        unit: i64,
    ) -> (Index<'m, 'b>, Index<'m, 'b>) {
        let m = self.m;
        let (mut first, mut past, mut total) = (m.of(DERIVED_LIMIT), m.of(-DERIVED_LIMIT), m.of(0));
        for (member, (lead, pace)) in
            self.members.iter().zip(members).filter_map(|(member, it)| Some((member, it?)))
        {
            let range @ [start, end] = member.ranges[axis].map(|bound| m.of(bound));
            first = first.min((start - lead).div_floor(pace).if_below(range, DERIVED_LIMIT));
            past =
                past.max((end - lead + (pace - 1)).div_floor(pace).if_below(range, -DERIVED_LIMIT));
            total = total + (end - start).max(0);
        }
        // Ranges that lie far apart would leave many tiles empty.
        self.tests.push((past - first).with(Op::Le, total * 2 + (1 << 16)).value);
        let start = if unit == WHOLE_VECTORS { first.round_down(unit) } else { first };
        (start, (past - start).max(0))
    }

    fn test_positions(&mut self, pitches: &BTreeMap<ArrayId, Index<'m, 'b>>) {
        let m = self.m;
        let bands = self
            .members
            .iter()
            .flat_map(|member| member.bands.values())
            .map(|(_, bands)| [bands[ROWS].low, bands[ROWS].high]);
        let rows = self.members.iter().map(|member| member.ranges[ROWS]).chain(bands).flatten();
        let rows = rows
            .fold(m.of(WHOLE_VECTORS), |bits, value| bits.with(Op::Or, m.of(value).unary(Op::Abs)));
        let longest = pitches
            .iter()
            .fold(m.of(0), |most, (array, &pitch)| most.max(pitch).max(self.strides[array]));
        let zeros = rows.unary(Op::LeadingZeros) + longest.unary(Op::LeadingZeros);
        self.tests.push(m.of(LEADING_ZEROS).with(Op::Le, zeros).value);
    }
}
