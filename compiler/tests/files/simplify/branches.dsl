// prepare: lacks if
// prepare: has 1 of load
// run: 0.1, noise(21), zeros(21)
kernel cheap_branch_becomes_a_select(slope: f32, x: &[f32], y: &mut [f32]) {
    for i in 0..x.len() {
        y[i] = if x[i] > 0.0 { x[i] } else { slope * x[i] };
    }
}

// prepare: has if
// run: noise(21), noise(9)
kernel a_load_stays_behind_its_condition(y: &mut [i32], extra: &[i32]) {
    for i in 0..y.len() {
        let more = if i < extra.len() { extra[i] } else { 0 };
        y[i] += more;
    }
}

// prepare: has 1 of store
// optimize: lacks if
// run: 3, noise(21), zeros(63)
// run: 3, noise(21), zeros(40)
kernel stores_to_one_position_merge(k: index, x: &[i32], y: &mut [i32]) {
    for i in 0..x.len() {
        if x[i] > 0 { y[k * i] = x[i]; } else { y[i * k] = 7; }
    }
}

// prepare: has 1 of if
// run: noise(21), zeros(21), zeros(20)
kernel branches_on_one_condition_merge(x: &[i32], y: &mut [i32], z: &mut [i32]) {
    for i in 0..x.len() {
        let is_odd = x[i] & 1 == 1;
        if is_odd { y[i] = 1; }
        if is_odd { z[i] = 2; }
    }
}

// The second load is in reach of the first once the branches are nested.
// prepare: has 1 of load a1
// run: whole(21, -5, 5), whole(21, -5, 5), zeros(21)
// run: whole(21, -5, 5), whole(15, -5, 5), zeros(21)
kernel a_branch_on_a_conjunction_nests(x: &[i32], w: &[i32], y: &mut [i32]) {
    for i in 0..x.len() {
        if x[i] > 0 && w[i] > 0 { y[i] = w[i]; }
    }
}

// prepare: has 1 of if
// prepare: lacks 99:i32
// run: 1, 2, zeros(1) => y = [5]
kernel a_condition_is_known_inside(a: i32, b: i32, y: &mut [i32]) {
    if a < b {
        if a >= b { y[0] = 99; } else { y[0] = 5; }
    }
}

// prepare: has 1 of sqrt
// run: 2.0, zeros(2)
kernel equal_regions_are_shared(x: f64, y: &mut [f64]) {
    y[0] = if x > 0.0 { sqrt(x) } else { 0.0 };
    y[1] = if x > 0.0 { sqrt(x) } else { 0.0 };
}

// prepare: has 2 of loop
// prepare: has 1 of if
// report: has Unswitched
// run: true, noise(21), noise(21)
// run: false, noise(0), noise(21)
kernel an_invariant_branch_leaves_the_loop(adds: bool, x: &[i32], y: &mut [i32]) {
    for i in 0..y.len() {
        if adds { y[i] += x[i]; } else { y[i] = 1; }
    }
}
