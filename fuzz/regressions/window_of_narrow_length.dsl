// A window's length that is no index made malformed code.
kernel anchor_u32(x: &[i32], y: &mut [i32], k: u32) {
  for i in 0..y.len() { let mut s = 0; for j in i..i + k as index { s += x[j]; } y[i] = s; }
}
