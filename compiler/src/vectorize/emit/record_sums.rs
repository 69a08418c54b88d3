//! Reductions of the members of records, such as the sums of x, y and z, whose accumulators lie as the
//! records do. Each reduction of a *team* then holds one chunk, and not its own member.

use super::interleaved::interleave;
use super::{Emitter, State};
use crate::ir::Value;
use crate::vectorize::shuffles::pick;

impl<'a> Emitter<'a> {
    /// The numbers of the reductions that `number` shares its accumulators with, and its place.
    fn team(&self, number: usize) -> Option<(&'a [usize], usize)> {
        let mut teams = self.body.teams.iter().filter(|_| self.plan.keeps_records);
        teams.find_map(|team| Some((team.as_slice(), team.iter().position(|&k| k == number)?)))
    }

    /// Accumulator `k` of the reduction `number`, with a lane for each iteration.
    pub fn accumulator(&mut self, state: &State, number: usize, k: usize) -> Value {
        let Some((team, member)) = self.team(number) else { return state[number][k] };
        let lanes = self.plan.lanes.min as usize;
        let source = |record: usize| {
            let at = record * team.len() + member;
            Some((state[team[at / lanes]][k], at % lanes))
        };
        pick(&mut self.rw.b, (0..lanes).map(source).collect())
    }

    /// What the reduction `number` holds after `part`.
    pub fn accumulated(&mut self, number: usize, part: usize) -> Value {
        let Some((team, chunk)) = self.team(number) else { return self.next_of(number, part) };
        let slot = |k: usize| self.body.recurrences[k].slots()[0];
        let members: Vec<Value> = team
            .iter()
            .map(|&k| self.vectors[self.body.of.l.carried[slot(k)].index()][part])
            .collect();
        let chunks: Vec<Value> = team.iter().map(|&k| self.state[k][part]).collect();
        let nexts: Vec<Value> = team.iter().map(|&k| self.next_of(k, part)).collect();
        interleave(&mut self.rw.b, &self.chunks, &nexts, Some((members, chunks)))[chunk]
    }

    fn next_of(&mut self, number: usize, part: usize) -> Value {
        let recurrence = &self.body.recurrences[number];
        let (l, slot) = (self.body.of.l, recurrence.slots()[0]);
        let counting = self.counting(part, recurrence.properties().counts_iterations);
        let [next, old] = [l.next[slot], l.carried[slot]].map(|value| self.vector(value, part));
        self.blend(counting, next, old)
    }
}
