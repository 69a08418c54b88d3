//! What the language leaves open about each value of a run, found by dynamic taint tracking.
//!
//! A value becomes open where an operation's flags permit another result, and so does whatever is
//! computed from it or chosen by it. All other values must come out exactly, even in relaxed code.
//! In particular, arithmetic is open only if it meets other arithmetic with no fence between them.

use std::collections::{BTreeMap, BTreeSet};

use dslc::interpret::{self, Argument, Outcome, Settings, Watcher};
use dslc::ir::{ArrayId, Block, Fence, FpFlags, Function, Inst, Number, Op, Scalar, Value};

/// How much the language leaves open about a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Latitude {
    /// Only the bits of a NaN.
    #[default]
    Exact,
    ZeroSigns,
    /// A relaxed operation may round differently, so the value may be any.
    Roundings,
    /// A flag's assumption is false, or the sign of a NaN or of a relaxed zero has come to matter.
    Anything,
}

impl Latitude {
    fn is_open(self) -> bool {
        self >= Self::Roundings
    }

    pub fn admits(self, got: Number, wanted: Number) -> bool {
        let both = |test: fn(f64) -> bool| test(got.as_float()) && test(wanted.as_float());
        got == wanted
            || self.is_open()
            || both(f64::is_nan)
            || (self == Self::ZeroSigns && both(|x| x == 0.0))
    }
}

/// The latitude of all that a caller sees of a run.
#[derive(Clone, Debug, Default)]
pub struct Tolerance {
    /// That of the most open value, seen or not. It stands in for those that are not listed.
    pub widest: Latitude,
    /// An open value has decided a branch, a loop or a check. Runs can then be compared only if
    /// both reach the kernel's end.
    pub end_is_open: bool,
    results: Vec<Latitude>,
    /// By parameter.
    arrays: Vec<ArrayShadow>,
}

impl Tolerance {
    pub fn uniform(widest: Latitude) -> Self {
        Self { widest, ..Self::default() }
    }

    pub fn of_result(&self, position: usize) -> Latitude {
        self.results.get(position).copied().unwrap_or(self.widest)
    }

    pub fn of_element(&self, param: usize, position: usize) -> Latitude {
        self.arrays.get(param).map_or(self.widest, |array| array.element(position).latitude)
    }

    /// Whether it is open which elements of the parameter are written.
    pub fn has_open_stores(&self, param: usize) -> bool {
        self.arrays.get(param).is_some_and(|array| array.stores.is_open())
    }
}

/// A value, and which of its computations is meant, counted from 1.
type Instance = (Value, u32);

/// What open values are known to have been in some other run.
pub type Adopted = BTreeMap<Instance, Number>;

/// An element that ends up holding an open value, whatever any open value is.
#[derive(Clone, Copy, Debug)]
pub struct Witness {
    pub source: Instance,
    pub param: usize,
    pub position: usize,
}

pub struct Observed {
    pub outcome: Outcome,
    pub tolerance: Tolerance,
    pub witnesses: Vec<Witness>,
    /// For each of the function's arrays, one past the last position that was touched.
    pub reach: Vec<usize>,
}

/// Runs `kernel`, the output of `expose_checks`.
pub fn observe(
    kernel: &Function,
    arguments: &[Argument],
    settings: &Settings,
    adopted: &Adopted,
) -> Observed {
    let mut tracker = Tracker {
        kernel,
        shared: settings.shared,
        adopted,
        values: vec![Shadow::default(); kernel.value_count()],
        counts: vec![0; kernel.value_count()],
        stored_as: stored_as(kernel),
        arrays: vec![ArrayShadow::default(); kernel.arrays.len()],
        reach: vec![0; kernel.arrays.len()],
        doubts: BTreeMap::new(),
        doubted: BTreeSet::new(),
        tolerance: Tolerance::default(),
    };
    let outcome = interpret::run_watched(kernel, arguments, settings, &mut tracker);
    let Tracker { values, mut arrays, reach, mut tolerance, .. } = tracker;
    tolerance.results = kernel.body.yields.iter().map(|v| values[v.index()].latitude).collect();
    let params = kernel.signature.params.iter().map(|param| param.array);
    tolerance.arrays = params
        .map(|id| id.map(|id| std::mem::take(&mut arrays[id.0 as usize])).unwrap_or_default())
        .collect();
    let certain = (tolerance.arrays.iter().enumerate())
        .filter(|(_, array)| outcome.result.is_ok() && !array.stores.is_open());
    let witnesses = certain.flat_map(|(param, array)| {
        array.sources.iter().map(move |(&position, &source)| Witness { source, param, position })
    });
    Observed { witnesses: witnesses.collect(), outcome, tolerance, reach }
}

#[derive(Clone, Copy, Debug, Default)]
struct Shadow {
    latitude: Latitude,
    chain: Chain,
}

/// The relaxed arithmetic behind a value that no fence has closed, and which may therefore be
/// regrouped or fused with the value's uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Chain {
    #[default]
    Closed,
    /// It is exact in any order.
    Tame,
    Wild,
}

#[derive(Clone, Debug, Default)]
struct ArrayShadow {
    /// Up to the last one that was written.
    elements: Vec<Shadow>,
    /// How open it is which elements are written.
    stores: Latitude,
    /// The open value that each position holds, where that is known.
    sources: BTreeMap<usize, Instance>,
}

impl ArrayShadow {
    fn element(&self, position: usize) -> Shadow {
        let own = self.elements.get(position).copied().unwrap_or_default();
        Shadow { latitude: own.latitude.max(self.stores), ..own }
    }
}

struct Tracker<'a> {
    kernel: &'a Function,
    shared: Option<(ArrayId, ArrayId)>,
    adopted: &'a Adopted,
    values: Vec<Shadow>,
    /// How often each value has been computed.
    counts: Vec<u32>,
    stored_as: BTreeMap<*const Inst, Value>,
    arrays: Vec<ArrayShadow>,
    reach: Vec<usize>,
    /// The results of the running branches and loops that an open value has decided.
    doubts: BTreeMap<Value, Latitude>,
    /// Those whose stores have been made open.
    doubted: BTreeSet<*const Inst>,
    tolerance: Tolerance,
}

impl Watcher for Tracker<'_> {
    fn computed(&mut self, inst: &Inst, value: &dyn Fn(Value) -> Number) -> Option<Number> {
        let mut shadow = match inst.op {
            Op::Store(array) => {
                self.store(inst, array, value(inst.args[0]).bits() as usize);
                return None;
            }
            Op::Load(array) => {
                let position = value(inst.args[0]).bits() as usize;
                let element = self.touch(array, position).element(position);
                Shadow { latitude: element.latitude.max(self.latitude(inst.args[0])), ..element }
            }
            _ => self.operation(inst, value),
        };
        self.tolerance.widest = self.tolerance.widest.max(shadow.latitude);
        let result = inst.result();
        self.counts[result.index()] += 1;
        let known = self.adopted.get(&(result, self.counts[result.index()])).copied();
        let replacement = known.filter(|_| shadow.latitude.is_open());
        if replacement.is_some() {
            shadow.latitude = Latitude::Exact;
        }
        // A running value that is stored is no accumulator, so only a scan may regroup it.
        if known.is_some() && !inst.flags.contains(FpFlags::ALGEBRA) {
            shadow.chain = Chain::Closed;
        }
        self.values[result.index()] = shadow;
        replacement
    }

    fn passed(&mut self, from: &[Value], to: &[Value]) {
        let shadows: Vec<_> = from.iter().map(|value| self.values[value.index()]).collect();
        for (value, shadow) in to.iter().zip(shadows) {
            let doubt = self.doubts.remove(value).unwrap_or_default();
            self.values[value.index()] = Shadow { latitude: shadow.latitude.max(doubt), ..shadow };
        }
    }

    fn decides(&mut self, inst: &Inst, values: &[Value]) {
        let doubt = values.iter().map(|&value| self.latitude(value)).max().unwrap_or_default();
        let mut results = inst.results.as_slice();
        if let Some(l) = inst.as_loop() {
            // No value is passed to the last counter, so it is settled here.
            let last = &mut self.values[results[0].index()].latitude;
            *last = if values == [l.stop] { doubt.max(*last) } else { doubt };
            results = &results[1..];
        }
        if !doubt.is_open() {
            return;
        }
        self.tolerance.end_is_open = true;
        self.doubts.extend(results.iter().map(|&result| (result, doubt)));
        if self.doubted.insert(inst) {
            let inside = inst.blocks.iter().flat_map(|block| self.kernel.walk(block));
            for array in inside.filter_map(|inst| inst.op.writes()) {
                self.arrays[array.0 as usize].stores = doubt;
            }
        }
    }
}

impl Tracker<'_> {
    fn latitude(&self, value: Value) -> Latitude {
        self.values[value.index()].latitude
    }

    fn touch(&mut self, array: ArrayId, position: usize) -> &mut ArrayShadow {
        let reach = &mut self.reach[array.0 as usize];
        *reach = (*reach).max(position + 1);
        let home = self.shared.filter(|pair| pair.0 == array).map_or(array, |pair| pair.1);
        &mut self.arrays[home.0 as usize]
    }

    fn store(&mut self, inst: &Inst, array: ArrayId, position: usize) {
        let (place, shadow) = (self.latitude(inst.args[0]), self.values[inst.args[1].index()]);
        let source = self.stored_as.get(&std::ptr::from_ref(inst));
        let source = source.map(|&value| (value, self.counts[value.index()]));
        let array = self.touch(array, position);
        array.stores = array.stores.max(place);
        array.elements.resize(array.elements.len().max(position + 1), Shadow::default());
        array.elements[position] = shadow;
        match source.filter(|_| shadow.latitude.is_open()) {
            Some(source) => array.sources.insert(position, source),
            None => array.sources.remove(&position),
        };
    }

    fn operation(&self, inst: &Inst, value: &dyn Fn(Value) -> Number) -> Shadow {
        let operands = || inst.args.iter().map(|arg| self.values[arg.index()]);
        let inherited = match inst.args[..] {
            [condition, yes, no] if inst.op == Op::Select => {
                let chosen = if value(condition).is_true() { yes } else { no };
                self.latitude(condition).max(self.latitude(chosen))
            }
            _ => operands().map(|it| it.latitude).max().unwrap_or_default(),
        };
        let chain = operands().map(|it| it.chain).max().unwrap_or_default();
        let floats = || {
            let all = inst.args.iter().chain(&inst.results).map(|&v| value(v));
            all.filter(|x| x.ty().is_float())
        };
        let may = |flags: FpFlags| inst.flags.intersects(flags);
        let is_power_of_two = |x: Number| ((x.as_float().abs() * 16.0) as u64).is_power_of_two();
        // A zero hides how large the other factors grow, and regrouped they may overflow.
        let hides_growth = inst.op == Op::Mul
            && chain != Chain::Closed
            && may(FpFlags::NINF | FpFlags::ALGEBRA)
            && value(inst.result()).as_float() == 0.0
            && floats().any(|x| x.as_float().abs() > 1.0);
        let is_tame = || {
            chain != Chain::Wild
                && !hides_growth
                && floats().all(is_tame)
                && (inst.op != Op::Div || is_power_of_two(value(inst.args[1])))
        };
        let joins = matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Div | Op::MulAdd)
            && may(FpFlags::DEFAULT_MODE | FpFlags::ALGEBRA);
        let inverts = inst.op == Op::Div && may(FpFlags::ARCP | FpFlags::AFN);
        let may_round_otherwise = (inst.op == Op::Sqrt && may(FpFlags::AFN))
            || ((inverts || (joins && chain != Chain::Closed)) && !is_tame());
        let breaks_promise =
            |x: f64| (may(FpFlags::NNAN) && x.is_nan()) || (may(FpFlags::NINF) && x.is_infinite());
        let regroups = matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Min | Op::Max);
        let result = value(inst.result());

        let latitude = if self.shows_open_sign(inst, value)
            || (inst.op == Op::Scale && !is_scalable(value(inst.args[0]), value(inst.args[1])))
            || (!inst.flags.is_empty() && floats().map(Number::as_float).any(breaks_promise))
        {
            Latitude::Anything
        } else if inherited.is_open() || may_round_otherwise {
            inherited.max(Latitude::Roundings)
        } else if !result.ty().is_float() || result.as_float() != 0.0 {
            Latitude::Exact
        } else if may(FpFlags::NSZ) || (regroups && may(FpFlags::REASSOC)) {
            Latitude::ZeroSigns
        } else {
            inherited
        };
        let chain = match inst.op {
            _ if !result.ty().is_float() => Chain::Closed,
            Op::Fence(Fence::Parentheses) => Chain::Closed,
            Op::Fence(Fence::Name) if !may(FpFlags::ALGEBRA) => Chain::Closed,
            _ if !joins => chain,
            _ if is_tame() => Chain::Tame,
            _ => Chain::Wild,
        };
        Shadow { latitude, chain }
    }

    /// Whether the result depends on the sign of a NaN, or on that of a zero which may have either.
    fn shows_open_sign(&self, inst: &Inst, value: &dyn Fn(Value) -> Number) -> bool {
        let is_nan = |k: usize| value(inst.args[k]).as_float().is_nan();
        let is_open_zero = |k: usize| self.latitude(inst.args[k]) == Latitude::ZeroSigns;
        match inst.op {
            Op::Bitcast | Op::ToHalf => is_nan(0) || is_open_zero(0),
            Op::CopySign => is_nan(1) || is_open_zero(1),
            Op::Div => is_open_zero(1),
            _ => false,
        }
    }
}

/// Whether [`Op::Scale`] promises anything for these operands.
fn is_scalable(x: Number, n: Number) -> bool {
    let (size, largest) = (x.as_float().abs(), if x.ty() == Scalar::F32 { 127 } else { 1023 });
    let is_moderate = size == 0.0 || !size.is_finite() || (1.0 / 256.0..256.0).contains(&size);
    is_moderate && n.as_int().abs() <= 2 * largest - 2
}

/// So few digits that sums and products of such numbers are exact in any order.
fn is_tame(x: Number) -> bool {
    let largest = if x.ty() == Scalar::F32 { 8192.0 } else { 1e9 };
    x.as_float().abs() <= largest && (x.as_float() * 16.0).fract() == 0.0
}

/// For each store, the value that it shows: the one stored, or the innermost fence of several. It
/// must stand in the store's own block, so that the two run equally often.
fn stored_as(f: &Function) -> BTreeMap<*const Inst, Value> {
    let stores_of = |block: &Block| {
        let own: BTreeSet<Value> = f
            .insts(block)
            .filter(|inst| inst.blocks.is_empty())
            .flat_map(|inst| &inst.results)
            .copied()
            .collect();
        let fenced = |value| Some(f.def(value).filter(|it| matches!(it.op, Op::Fence(_)))?.args[0]);
        let stores = f.insts(block).filter(|inst| matches!(inst.op, Op::Store(_)));
        let shown = stores.filter_map(|store| {
            let inwards = |&outer: &Value| fenced(outer).filter(|&inner| fenced(inner).is_some());
            let layers = std::iter::successors(Some(store.args[1]), inwards);
            Some((std::ptr::from_ref(store), layers.take_while(|it| own.contains(it)).last()?))
        });
        shown.collect::<Vec<_>>()
    };
    f.walk(&f.body).flat_map(|inst| &inst.blocks).chain([&f.body]).flat_map(stores_of).collect()
}
