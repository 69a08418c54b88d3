// Elementary functions. `afn` asks for the 4-ULP versions.

kernel exponential(x: &[f32], y: &mut [f32]) {
    #pragma fp afn
    for i in 0..x.len() {
        y[i] = exp(x[i]);
    }
}

kernel entropy(p: &[f64]) -> f64 {
    #pragma fp afn
    let mut h: f64 = 0.0;
    for i in 0..p.len() {
        h -= p[i] * ln(p[i]);
    }
    return h;
}

kernel from_polar(radius: &[f32], angle: &[f32], x: &mut [f32], y: &mut [f32]) {
    #pragma fp afn
    for i in 0..radius.len() {
        x[i] = radius[i] * cos(angle[i]);
        y[i] = radius[i] * sin(angle[i]);
    }
}

kernel gelu(x: &[f32], y: &mut [f32]) {
    #pragma fp afn
    for i in 0..x.len() {
        let v = x[i];
        y[i] = 0.5 * v * (1.0 + tanh(0.7978846 * (v + 0.044715 * v * v * v)));
    }
}

kernel softmax(x: &[f32], y: &mut [f32]) {
    #pragma fp afn arcp
    let mut peak = f32::MIN;
    for i in 0..x.len() {
        peak = max(peak, x[i]);
    }
    let mut total: f32 = 0.0;
    for i in 0..x.len() {
        y[i] = exp(x[i] - peak);
        total += y[i];
    }
    for i in 0..x.len() {
        y[i] /= total;
    }
}

fn normal_cdf(x: f32) -> f32 {
    #pragma fp fast
    return 0.5 + 0.5 * erf(x * 0.70710678);
}

kernel call_price(rate: f32, sigma: f32, spot: &[f32], strike: &[f32], years: &[f32], price: &mut [f32]) {
    #pragma fp fast
    for i in 0..price.len() {
        let spread = sigma * sqrt(years[i]);
        let d = (ln(spot[i] / strike[i]) + (rate + 0.5 * sigma * sigma) * years[i]) / spread;
        price[i] = spot[i] * normal_cdf(d) - strike[i] * exp(-rate * years[i]) * normal_cdf(d - spread);
    }
}
