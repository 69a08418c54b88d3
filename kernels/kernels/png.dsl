const NONE: u8 = 0;
const SUB: u8 = 1;
const UP: u8 = 2;
const AVERAGE: u8 = 3;
const PAETH: u8 = 4;

fn predict(kind: u8, left: u8, up: u8, corner: u8) -> u8 {
    let (a, b, c) = (left as i16, up as i16, corner as i16);
    let (from_a, from_b, from_c) = (abs(b - c), abs(a - c), abs(a + b - 2 * c));
    match kind {
        SUB => left,
        UP => up,
        AVERAGE => ((a + b) >> 1) as u8,
        PAETH if from_a <= from_b && from_a <= from_c => left,
        PAETH if from_b <= from_c => up,
        PAETH => corner,
        _ => 0,
    }
}

/// Applies a filter type, from 0 to 4, to a row whose pixels have `step` bytes. Above the first row
/// of an image are zeros.
kernel filter(kind: u8, step: index, above: &[u8; n], row: &[u8; n], filtered: &mut [u8; n]) {
    require kind <= PAETH && step >= 1 && step <= 8;
    #pragma clang loop vectorize(disable)
    for i in 0..min(step, n) {
        filtered[i] = row[i] - predict(kind, 0, above[i], 0);
    }
    match kind {
        NONE => subtract(NONE, step, above, row, filtered),
        SUB => subtract(SUB, step, above, row, filtered),
        UP => subtract(UP, step, above, row, filtered),
        AVERAGE => subtract(AVERAGE, step, above, row, filtered),
        _ => subtract(PAETH, step, above, row, filtered),
    }
}

fn subtract(kind: u8, step: index, above: &[u8; n], row: &[u8; n], filtered: &mut [u8; n]) {
    #pragma clang loop interleave(disable)
    for i in step..n {
        filtered[i] = row[i] - predict(kind, row[i - step], above[i], above[i - step]);
    }
}

/// Undoes `filter` in place. `above` is the row before, already restored.
kernel unfilter(kind: u8, step: index, above: &[u8; n], row: &mut [u8; n]) {
    require kind <= PAETH && step >= 1 && step <= 8;
    #pragma clang loop vectorize(disable)
    for i in 0..min(step, n) {
        row[i] += predict(kind, 0, above[i], 0);
    }
    if kind == UP {
        add(UP, step, above, row);
    } else {
        #pragma specialize step 4
        match kind {
            SUB => add(SUB, step, above, row),
            AVERAGE => add(AVERAGE, step, above, row),
            PAETH => add(PAETH, step, above, row),
            _ => {}
        }
    }
}

fn add(kind: u8, step: index, above: &[u8; n], row: &mut [u8; n]) {
    #pragma clang loop interleave(disable)
    for i in step..n {
        row[i] += predict(kind, row[i - step], above[i], above[i - step]);
    }
}
