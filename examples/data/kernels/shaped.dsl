/// Callers see `glam::Vec3`.
struct Vec3 { x: f32, y: f32, z: f32 }

/// Metres per second squared.
const GRAVITY: Vec3 = Vec3 { x: 0.0, y: 0.0, z: -9.75 };

fn along(p: Vec3, t: f32, v: Vec3) -> Vec3 {
    Vec3 { x: p.x + t * v.x, y: p.y + t * v.y, z: p.z + t * v.z }
}

/// Moves each point along its velocity for the time `dt`.
kernel advance(dt: f32, velocity: &[Vec3; n], position: &mut [Vec3; n]) {
    for i in 0..n {
        position[i] = along(position[i], dt, velocity[i]);
    }
}

/// The sum of the points' offsets from `origin`.
kernel moment(origin: Vec3, points: &[Vec3]) -> Vec3 {
    let mut sum = Vec3 { x: 0.0, y: 0.0, z: 0.0 };
    for i in 0..points.len() {
        sum.x += points[i].x - origin.x;
        sum.y += points[i].y - origin.y;
        sum.z += points[i].z - origin.z;
    }
    sum
}

/// Scales numbers that are stored in 16 bits.
kernel amplify<H: f16 | bf16>(gain: f32, x: &mut [H]) {
    for i in 0..x.len() {
        x[i] = (gain * x[i] as f32) as H;
    }
}

/// Multiplies each of `a` by the conjugate of its counterpart in `b`.
kernel correlate(a: &[Complex<f32>; n], b: &[Complex<f32>; n], out: &mut [Complex<f32>; n]) {
    for i in 0..n {
        out[i] = a[i] * b[i].conj();
    }
}

/// 32 weights of four bits.
struct Block {
    /// What a step of one in a weight stands for.
    scale: f16,
    quants: [u8; 16],
}

/// The dot product of quantized weights and plain numbers.
kernel dot(w: &[Block; n], x: &[[f32; 32]; n]) -> f32 {
    let mut total = 0.0;
    for b in 0..n {
        let mut sum = 0.0;
        for k in 0..16 {
            let byte = w[b].quants[k];
            sum += ((byte & 15) as f32 - 8.0) * x[b][k] + ((byte >> 4) as f32 - 8.0) * x[b][16 + k];
        }
        total += sum * w[b].scale as f32;
    }
    total
}

/// Multiplies each pixel's colours by its alpha.
kernel premultiply(pixels: &mut [[u8; 4]]) {
    for i in 0..pixels.len() {
        let [r, g, b, a] = pixels[i];
        pixels[i] = [weighted(r, a), weighted(g, a), weighted(b, a), a];
    }
}

fn weighted(colour: u8, alpha: u8) -> u8 { ((colour as u16 * alpha as u16 + 127) / 255) as u8 }

/// The product of a matrix in any layout and a vector.
kernel matvec(r: index, c: index, a: &[f32; m stride r, n stride c], x: &[f32; n], y: &mut [f32; m]) {
    for i in 0..m {
        let mut sum = 0.0;
        for j in 0..n {
            sum += a[i, j] * x[j];
        }
        y[i] = sum;
    }
}

/// What is known of a signal so far.
struct Meter { clipped: bool, peak: f32, samples: u64 }

/// Takes in every `s`-th sample, and limits it to 1.
kernel limit(meter: &mut Meter, n: index, s: index, x: &mut [f32; n stride s]) {
    for i in 0..n {
        meter.peak = max(meter.peak, abs(x[i]));
        x[i] = clamp(x[i], -1.0, 1.0);
    }
    meter.clipped = meter.peak > 1.0;
    meter.samples += n as u64;
}
