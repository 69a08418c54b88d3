// prepare in loops: lacks div
// prepare in loops: lacks sqrt
// run: 2, 3, noise(21)
kernel invariant_work(a: f32, b: f32, x: &mut [f32]) {
    for i in 0..x.len() { x[i] *= (sqrt(a) / b); }
}

// prepare in loops: has sqrt
kernel costly_work_stays_under_its_condition(a: f32, x: &mut [f32]) {
    for i in 0..x.len() {
        if x[i] < 0.0 { x[i] = sqrt(a); }
    }
}

// prepare in loops: lacks if
// prepare in loops: has 1 of mul
// run: 0.5, noise(21)
// run: 1e30, noise(21)
kernel an_invariant_function_with_its_slow_path(angle: f32, x: &mut [f32]) {
    #pragma fp strict
    for i in 0..x.len() { x[i] *= sin(angle); }
}

// An empty loop must not read `gain`, so its load waits until nests have been planned.
// optimize in loops: has load a0
// final in loops: lacks load a0
// run: [3], noise(21)
// run: [], []
// run: [], [1] => error:
kernel an_invariant_load(gain: &[i32], x: &mut [i32]) {
    for i in 0..x.len() { x[i] *= gain[0]; }
}

// run: [], [0 0 0]
// run: [], [0 1 0] => error:
kernel a_conditional_load_stays(gain: &[i32], x: &mut [i32]) {
    for i in 0..x.len() {
        if x[i] != 0 { x[i] *= gain[0]; }
    }
}

// run: [1 1 1] => x = [2 3 3]
kernel a_load_of_what_the_loop_writes_stays(x: &mut [i32]) {
    for i in 0..x.len() { x[i] += x[0]; }
}
