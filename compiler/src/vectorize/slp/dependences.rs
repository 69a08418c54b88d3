//! How many iterations of a trace may run as one step, in which all loads come before all stores.

use super::trace::{Kind, Stream, Trace};
use crate::analysis::polynomial::Polynomial;
use crate::ir::Interval;
use crate::ir::machine::MOST_SHUFFLED;

/// The most run-time tests, and the most streams whose pairs are looked at.
const MOST_TESTS: usize = 32;
const MOST_STREAMS: usize = 128;

#[derive(Debug)]
pub struct Dependences {
    pub most_copies: u32,
    /// Some load may read what one of the last few steps has stored.
    pub reloads: bool,
    pairs: Vec<Pair>,
}

/// Two streams of one array, at least one of which is written.
#[derive(Debug)]
struct Pair {
    streams: [usize; 2],
    /// From the first one's base to the second's, if that is known before the traced code.
    distance: Option<Polynomial>,
    /// One iteration loads and stores them in the order of a step anyway.
    is_ordered: bool,
}

impl Dependences {
    pub fn of(trace: &Trace) -> Option<Self> {
        (trace.streams.len() <= MOST_STREAMS).then_some(())?;
        let mut found = Self { most_copies: MOST_SHUFFLED, reloads: false, pairs: Vec::new() };
        for (k, stream) in trace.streams.iter().enumerate() {
            found.within(stream);
            for (j, other) in trace.streams[..k].iter().enumerate() {
                if other.array == stream.array
                    && !(stream.stores.is_empty() && other.stores.is_empty())
                {
                    found.between(trace, [j, k])?;
                }
            }
        }
        (found.tests(trace, 2).len() <= MOST_TESTS).then_some(found)
    }

    fn within(&mut self, stream: &Stream) {
        for &stored in stream.stores.keys() {
            let Some(stride) = stream.stride else { return self.most_copies = 1 };
            // The iteration `later` after this one reaches the element by this offset.
            let offset = |later: u32| stored - i64::from(later) * stride;
            let load = (1..MOST_SHUFFLED).find(|&later| stream.loads.contains_key(&offset(later)));
            let store =
                (1..MOST_SHUFFLED).find(|&later| stream.stores.contains_key(&offset(later)));
            self.reloads |= load.is_some();
            self.most_copies = load.into_iter().chain(store).fold(self.most_copies, u32::min);
        }
    }

    fn between(&mut self, trace: &Trace, streams: [usize; 2]) -> Option<()> {
        let [a, b] = streams.map(|k| &trace.streams[k]);
        let loads_first =
            |a: &Stream, b: &Stream| b.store_times.is_none_or(|[first, _]| a.last_load < first);
        let stores_in_turn =
            a.store_times.zip(b.store_times).is_none_or(|(a, b)| a[1] < b[0] || b[1] < a[0]);
        let is_ordered = loads_first(a, b) && loads_first(b, a) && stores_in_turn;
        let is_outer = |distance: &Polynomial| {
            distance.atoms().all(|atom| matches!(trace.nodes[atom.index()].kind, Kind::Outer(_)))
        };
        let distance = Some(&b.base - &a.base).filter(is_outer);
        if distance.is_none() {
            is_ordered.then_some(())?;
            self.most_copies = 1;
        }
        self.pairs.push(Pair { streams, distance, is_ordered });
        Some(())
    }

    /// A step of `copies` iterations is right if each polynomial lies outside its interval.
    pub fn tests(&self, trace: &Trace, copies: u32) -> Vec<(Polynomial, Interval)> {
        let mut tests = Vec::new();
        for pair in self.pairs.iter().filter(|pair| copies > 1 || !pair.is_ordered) {
            let [a, b] = pair.streams.map(|k| hull(&trace.streams[k], copies));
            let test = pair.distance.clone().map(|distance| (distance, a.minus(b)));
            tests.extend(test.filter(|test| !tests.contains(test)));
        }
        tests
    }
}

/// The least and the greatest offset that `copies` iterations access. Both are inside the array,
/// and so is all between them. Without a constant stride, those of one iteration.
pub fn hull(stream: &Stream, copies: u32) -> Interval {
    let offsets =
        || stream.loads.keys().chain(stream.stores.keys()).map(|&offset| i128::from(offset));
    let (low, high) = (offsets().min().unwrap_or(0), offsets().max().unwrap_or(0));
    let moved = i128::from(stream.stride.unwrap_or(0)) * i128::from(copies - 1);
    Interval::new(low + moved.min(0), high + moved.max(0))
}
