//! Inner loops that the rows of a tile share although their lengths differ.
//!
//! In a triangular nest the rows share the part of the range that all of them have. Each runs its own
//! few iterations before and after that, so it keeps its order. A `while` loop with no effects runs
//! until the last row has left it.

use super::Tile;
use crate::ir::{Function, Loop, LoopInfo, Op, Rewrite, Scalar, Value};
use crate::vectorize::if_conversion::unless;
use crate::vectorize::legality::Uniformity;
use crate::vectorize::nests::candidates::is_innermost;

/// Whether rows leave `l` at different times, and may harmlessly go on with the others.
pub fn rows_can_idle(f: &Function, uniformity: &Uniformity, l: Loop<'_>) -> bool {
    uniformity.varies(l.stop)
        && !uniformity.any_varies(&[l.start, l.end])
        && f.walk(l.body).all(|inst| inst.op.is_pure())
}

impl<'a> Tile<'_, 'a> {
    /// Emits `l` for all rows together, and tells whether it could.
    pub(super) fn uneven(&mut self, l: Loop<'a>) -> bool {
        if let Some(slopes) = self.slopes(l) {
            self.staggered(l, slopes);
        } else if rows_can_idle(self.rw.source, &self.uniformity, l) {
            self.until_all_leave(l);
        } else {
            return false;
        }
        true
    }

    /// Besides its own values, each row carries whether it is live and the counter that it has reached.
    fn until_all_leave(&mut self, l: Loop<'a>) {
        let (f, rows) = (self.rw.source, self.rows);
        let mut args = self.rw.get_all(&l.inst.args[..3]);
        args.extend([vec![self.rw.b.bool(true); rows], vec![args[0]; rows]].concat());
        args.extend(self.pack(l.initial, l.carried));
        let params = self.rw.b.open_loop(&args);
        let (live, (reached, carried)) = (&params[1..=rows], params[1 + rows..].split_at(rows));
        self.rw.set(l.counter, params[0]);
        self.unpack(l.carried, carried);
        f.insts(l.body).for_each(|inst| self.inst(inst));

        let (mut next, uses) = (self.pack(l.next, l.carried), f.use_counts());
        for (k, next) in next.iter_mut().enumerate() {
            *next = if uses[l.inst.results[1 + k / rows].index()] > 0 {
                self.rw.b.op(Op::Select, &[live[k % rows], *next, carried[k]])
            } else {
                self.get(unless(f, l.stop, l.next[k / rows]), k % rows)
            };
        }
        let onward = (0..rows).map(|row| {
            let (stop, b) = (self.get(l.stop, row), &mut self.rw.b);
            let (goes_on, following) = (b.op(Op::Not, &[stop]), b.op_int(Op::Add, params[0], 1));
            let goes_on = b.op(Op::And, &[live[row], goes_on]);
            (goes_on, b.op(Op::Select, &[goes_on, following, reached[row]]))
        });
        let (live, reached): (Vec<Value>, Vec<Value>) = onward.unzip();
        let b = &mut self.rw.b;
        let any = live[1..].iter().fold(live[0], |any, &own| b.op(Op::Or, &[any, own]));
        let yields = [vec![b.op(Op::Not, &[any])], live, reached, next].concat();
        self.rw.stand_at(l.inst);
        let results = self.rw.b.close_loop(*l.info, &args, yields);
        self.unpack(&l.inst.results, &results[1 + rows..]);
    }

    /// How far the start and the end of `l` move from one row to the next, if that is only a little.
    fn slopes(&self, l: Loop<'a>) -> Option<[i64; 2]> {
        let f = self.rw.source;
        let slope = |bound: Value| {
            let bound = self.polynomials.of(bound);
            let slope = self.uniformity.slope(&bound)?.as_constant()?;
            (matches!(slope, -1..=1) && bound.range(f).fits(Scalar::I64)).then_some(slope)
        };
        (f.int_constant(l.stop) == Some(0)).then_some([slope(l.start)?, slope(l.end)?])
    }

    /// An inner loop whose bounds move with the row.
    fn staggered(&mut self, l: Loop<'a>, [start_slope, end_slope]: [i64; 2]) {
        let last = self.rows - 1;
        let latest = self.get(l.start, if start_slope > 0 { last } else { 0 });
        let earliest = self.get(l.end, if end_slope > 0 { 0 } else { last });
        let shared_end = self.rw.b.op(Op::Max, &[latest, earliest]);
        let bounds: Vec<[Value; 2]> =
            (0..self.rows).map(|row| [l.start, l.end].map(|bound| self.get(bound, row))).collect();

        let mut carried = self.pack(l.initial, l.carried);
        for (row, &[start, end]) in bounds.iter().enumerate().filter(|(_, it)| it[0] != latest) {
            let end = self.rw.b.op(Op::Min, &[end, latest]);
            self.fringe(l, row, [start, end], &mut carried);
        }
        let args = [&[latest, shared_end, self.rw.get(l.step)], carried.as_slice()].concat();
        let params = self.rw.b.open_loop(&args);
        self.rw.set(l.counter, params[0]);
        self.unpack(l.carried, &params[1..]);
        self.rw.source.insts(l.body).for_each(|inst| self.inst(inst));
        let yields = [vec![self.rw.b.bool(false)], self.pack(l.next, l.carried)].concat();
        self.rw.stand_at(l.inst);
        carried = self.rw.b.close_loop(*l.info, &args, yields).split_off(1);
        for (row, &[_, end]) in bounds.iter().enumerate().filter(|(_, it)| it[1] != earliest) {
            self.fringe(l, row, [shared_end, end], &mut carried);
        }
        let reached = bounds.iter().map(|bounds| self.rw.b.op(Op::Max, bounds));
        let results: Vec<Value> = reached.chain(carried).collect();
        self.unpack(&l.inst.results, &results);
    }

    /// Runs a few iterations of `l` for one row. `carried` has each value for every row.
    fn fringe(&mut self, l: Loop<'a>, row: usize, bounds: [Value; 2], carried: &mut [Value]) {
        let own = carried.iter().copied().skip(row).step_by(self.rows);
        let args: Vec<Value> = bounds.into_iter().chain([self.rw.get(l.step)]).chain(own).collect();
        self.turn_to(l.inst, row);
        let body = self.rw.loop_body(l.body, &args);
        let info = LoopInfo {
            expected_trips: Some(self.rows as u32 / 2),
            is_independent: l.info.is_independent,
            ..LoopInfo::default().staying_scalar(is_innermost(self.rw.source, l))
        };
        self.rw.stand_at(l.inst);
        let results = self.rw.b.control(Op::Loop(Box::new(info)), &args, vec![body]);
        let own = carried.iter_mut().skip(row).step_by(self.rows);
        own.zip(&results[1..]).for_each(|(value, &result)| *value = result);
    }
}
