// prepare: has 1 of load
// run: 2, noise(9), zeros(9)
kernel a_store_is_forwarded(n: index, x: &[i32], y: &mut [i32]) -> i32 {
    y[2 * n + 1] = x[0];
    y[n + n] = 5;
    y[1 + n * 2]
}

// prepare: has 1 of load
// run: 1, 1, zeros(3) => (5)
// run: 1, 2, zeros(3) => (4)
kernel a_store_that_may_overlap_is_not_passed(i: index, j: index, y: &mut [i32]) -> i32 {
    y[i] = 4;
    y[j] = 5;
    y[i]
}

// run: 0, [1] => (1)
// run: 3, [1] => (8)
kernel a_loop_may_overwrite(n: index, y: &mut [i32]) -> i32 {
    let first = y[0];
    for _ in 0..n { y[0] += y[0]; }
    y[0] * first
}

// prepare: has 1 of store
// run: zeros(1) => y = [2]
kernel an_overwritten_store_goes(y: &mut [i32]) {
    y[0] = 1;
    y[0] = 2;
}

// prepare: has 2 of store
// run: 0, zeros(1) => y = [1]
kernel a_store_before_an_error_stays(d: i32, y: &mut [i32]) {
    y[0] = 1;
    y[0] = 2 / d;
}

const WEIGHTS: [i32; 3] = [4, 5, 6];

// prepare: lacks load
// run: => (11)
kernel a_table_folds() -> i32 {
    WEIGHTS[1] + WEIGHTS[2]
}

// prepare: lacks store
// prepare: has 1 of loop
// run: noise(40)
kernel a_local_array_becomes_values(x: &[i32]) -> i32 {
    let mut sums: [i32; 4] = [0; 4];
    for i in 0..x.len() / 4 {
        for k in 0..4 {
            if x[4 * i + k] > 0 { sums[k] += x[4 * i + k]; }
        }
    }
    sums[0] ^ sums[1] ^ sums[2] * sums[3]
}

// prepare: has store
// run: noise(40)
kernel a_local_array_with_a_variable_position_stays(x: &[u8]) -> i32 {
    let mut counts: [i32; 4] = [0; 4];
    for i in 0..x.len() { counts[x[i] & 3] += 1; }
    counts[0] - counts[3]
}

// prepare: lacks loop
// prepare: lacks mul
// run: 5 => (5)
kernel unused_work_goes(n: i64) -> i64 {
    let mut unused: i64 = 1;
    let mut same = n;
    for _ in 0..n as index {
        unused *= 3;
        same += 0;
    }
    same
}

// run: [1 2], 2 => error: subscript 2
kernel an_unused_load_still_checks(x: &[i32], i: index) {
    let _unused = x[i];
}

// A store in one arm leaves the other what it knew, but not the code after both.
// prepare: has 2 of load
// run: 1, 1, 1, [4 5], [0]
// run: 0, 1, 1, [4 5], [0]
kernel store_in_one_arm(chosen: i32, i: index, j: index, y: &mut [i32], z: &mut [i32]) -> i32 {
    let before = y[i];
    if chosen > 0 { y[j] = 7; } else { z[0] = y[i]; }
    before + y[i]
}

// The column is read before the row that crosses it is written, however long they are.
// run: 1 => (1)
kernel column_to_row(row: index) -> i32 {
    let mut m = [0; 40, 40];
    for i in 0..40 { m[i, 0] = i as i32; }
    m[row] = m[.., 0];
    m[1, 1]
}

// Each copy of an unrolled body fills the array anew, whatever the one before stored or loaded.
// run: 3, [5 6] => (2)
kernel stored_before_a_new_fill(n: index, x: &[i32]) -> i32 {
    let mut sum = 0;
    #pragma unroll
    for k in 0..2 {
        let mut t = [1; n];
        sum += t[0];
        t[0] = x[k];
    }
    sum
}

// run: 3, [0 0] => y = [1 1]
// run: 3, whole(37, -9, 9)
kernel loaded_before_a_new_fill(n: index, y: &mut [i32]) {
    for i in 0..y.len() {
        for k in 0..2 {
            let t = [k as i32; n];
            y[i] += t[0];
        }
    }
}
