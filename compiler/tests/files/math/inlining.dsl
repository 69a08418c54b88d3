// How the elementary functions meet the code around them.

// One for huge angles, and one inside it for those that are finite.
// prepare: has 2 of if.rare
// run: noise(67), zeros(67), zeros(67)
kernel sine_and_cosine_share_their_reduction(x: &[f32], s: &mut [f32], c: &mut [f32]) {
    #pragma fp afn
    for i in 0..x.len() {
        c[i] = cos(x[i]);
        s[i] = sin(x[i]);
    }
}

// prepare: lacks mul_add
// prepare: lacks if.rare
// run: => (2.718281828459045, -0.8178819121159085, 1024.0)
kernel constant_arguments_fold() -> (f64, f64, f64) {
    (exp(1.0), sin(1e300), powf(2.0, 10.0))
}

// Regrouping would undo the rounding of `n`, and with it the whole reduction.
// run: noise(67), zeros(67)
kernel the_callers_flags_stay_outside(x: &[f64], y: &mut [f64]) {
    #pragma fp reassoc contract nsz arcp afn
    for i in 0..x.len() {
        y[i] = exp(sin(x[i]));
    }
}

// prepare: lacks check
// run: [1e22] => -0.8522008497671888
kernel the_table_of_huge_angles_needs_no_check(x: &[f64; 1]) -> f64 {
    sin(x[0])
}

// The loops over coefficients are not the user's to see.
// source: lacks loop
// run: 0.0 => 0.0
kernel polynomials_are_written_out(x: f64) -> f64 {
    erf(x)
}

// Steps of several vectors leave the slow path to steps of one, and keep their chains abreast.
// code on avx2: has scheduling_barrier
// run: whole(150, -9, 9), zeros(150)
// run: whole(150, -200, 90), zeros(150)
// run: noise(150), zeros(150)
kernel decay(x: &[f32], y: &mut [f32]) -> u32 {
    #pragma fp strict
    let mut zeros: u32 = 0;
    #pragma clang loop interleave_count(4)
    for i in 0..x.len() {
        y[i] = exp(x[i]);
        zeros += (y[i] == 0.0) as u32;
    }
    zeros
}
