// Each job three times: with a constant, with `#pragma specialize`, and with a plain variable.

fn smooth(taps: index, x: &[u8], out: &mut [u8]) {
    for i in 0..=x.len() - taps {
        let mut sum = 0;
        for value in &x[i..i + taps] {
            sum += value as u16;
        }
        out[i] = (sum / taps as u16) as u8;
    }
}

kernel smooth_constant(taps: index, x: &[u8], out: &mut [u8]) { smooth(3, x, out) }
kernel smooth_variable(taps: index, x: &[u8], out: &mut [u8]) { smooth(taps, x, out) }
kernel smooth_specialized(taps: index, x: &[u8], out: &mut [u8]) {
    #pragma specialize taps 2..=5
    smooth(taps, x, out)
}

fn brightest(pixels: &[u8; n, channels], out: &mut [u8]) {
    for i in 0..n {
        let mut most = 0;
        for value in &pixels[i] {
            most = max(most, value);
        }
        out[i] = most;
    }
}

kernel brightest_constant(channels: index, x: &[u8; n, 3], out: &mut [u8]) { brightest(x, out) }
kernel brightest_variable(channels: index, x: &[u8; n, channels], out: &mut [u8]) { brightest(x, out) }
kernel brightest_specialized(channels: index, x: &[u8; n, channels], out: &mut [u8]) {
    #pragma specialize channels 1 | 3 | 4
    brightest(x, out)
}
