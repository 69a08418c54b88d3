// Loads that overlap, in loops that wait for memory.

// after share_loads on avx2 avx512: has shuffle
// run: [1 4 9 16], zeros(2) => y = [2.0 2.0]
// run: whole(303, -99, 99), zeros(301)
kernel second_difference(x: &[f64], y: &mut [f64]) {
    for i in 0..y.len() { y[i] = x[i] - 2.0 * x[i + 1] + x[i + 2]; }
}

// The ends are loaded after what lies between them.
// after share_loads on avx2 avx512: has shuffle
// run: noise(305), zeros(301)
kernel out_of_order(x: &[i32], y: &mut [i32]) {
    for i in 0..y.len() { y[i] = (x[i + 3] ^ x[i + 1]) - x[i + 4] + x[i]; }
}

// run: noise(417), zeros(401)
kernel bytes_backward(x: &[u8], y: &mut [u8]) {
    for i in (0..y.len()).rev() { y[i] = x[i] ^ x[i + 5] ^ x[i + 15] ^ x[i + 16]; }
}

// Near miss: a store comes between the loads.
// final on avx2 avx512: lacks shuffle
// run: noise(305), zeros(301)
kernel stored_between(x: &mut [i32], y: &mut [i32]) {
    for i in 0..y.len() {
        let middle = x[i + 2] + x[i + 4];
        x[i] ^= 1;
        y[i] = middle + x[i];
    }
}
