/// A finite impulse response filter: `y[i]` is the dot product of `taps` and the samples from
/// `x[i]` on, so the last tap meets the newest sample. `x` has `taps.len() - 1` more than `y`.
kernel fir<T: f32 | f64>(taps: &[T], x: &[T], y: &mut [T]) {
    require x.len() + 1 == y.len() + taps.len();
    for i in 0..y.len() {
        let mut sum: T = 0.0;
        for k in 0..taps.len() {
            sum += taps[k] * x[i + k];
        }
        y[i] = sum;
    }
}

/// A second-order filter, in transposed direct form II, on each channel of interleaved frames.
///
/// The `coefficients` are b0, b1, b2, a1 and a2. `state` carries two values for each channel from
/// one call to the next, and starts as zeros.
kernel biquad(
    frames: index,
    channels: index,
    coefficients: &[f32; 5],
    state: &mut [f32; 2, channels],
    samples: &mut [f32; frames, channels],
) {
    let [b0, b1, b2, a1, a2] = *coefficients;
    for channel in 0..channels {
        let mut first = state[0, channel];
        let mut second = state[1, channel];
        for t in 0..frames {
            let input = samples[t, channel];
            let output = b0 * input + first;
            first = b1 * input + second - a1 * output;
            second = b2 * input - a2 * output;
            samples[t, channel] = output;
        }
        state[0, channel] = first;
        state[1, channel] = second;
    }
}

/// An exponential moving average, in which each sample has the given `weight`. It starts from
/// `level`, and returns the level to go on from. The samples must be finite.
kernel smooth(weight: f32, level: f32, x: &[f32; n], y: &mut [f32; n]) -> f32 {
    #pragma fp fast
    let decay = 1.0 - weight;
    let mut average = level;
    for i in 0..n {
        average = decay * average + weight * x[i];
        y[i] = average;
    }
    average
}

/// Takes `factor` times the sample before it from each sample. `before` precedes the first.
kernel pre_emphasis(factor: f32, before: f32, samples: &mut [f32]) {
    let mut previous = before;
    for i in 0..samples.len() {
        let sample = samples[i];
        samples[i] = sample - factor * previous;
        previous = sample;
    }
}

/// A feedback echo: adds to each sample `gain` times the output of `delay` samples earlier.
kernel echo(delay: index, gain: f32, samples: &mut [f32]) {
    for i in delay..samples.len() {
        samples[i] += gain * samples[i - delay];
    }
}

/// Scales the samples so that none exceeds `ceiling`, which must be positive. The gain follows
/// their peak, which decays by the factor `release` at each sample. It starts from `peak`, and
/// returns the peak to go on from.
kernel limit(ceiling: f32, release: f32, peak: f32, samples: &mut [f32]) -> f32 {
    let mut level = peak;
    for i in 0..samples.len() {
        let (size, decayed) = (abs(samples[i]), release * level);
        level = if size > decayed { size } else { decayed };
        samples[i] = clamp(samples[i] * ceiling / max(level, ceiling), -ceiling, ceiling);
    }
    level
}

/// Converts 16-bit samples to floats from -1 up to 1.
kernel from_pcm16(pcm: &[i16; n], samples: &mut [f32; n]) {
    for i in 0..n {
        samples[i] = pcm[i] as f32 / 32768.0;
    }
}

/// Converts floats to the nearest 16-bit samples, clipping those beyond -1 and 1.
kernel to_pcm16(samples: &[f32; n], pcm: &mut [i16; n]) {
    for i in 0..n {
        pcm[i] = round_ties_even(samples[i] * 32768.0) as i16;
    }
}

/// Adds the 16-bit samples of `source` to `mix`, with clipping.
kernel mix_pcm16(source: &[i16; n], mix: &mut [i16; n]) {
    for i in 0..n {
        mix[i] = saturating_add(mix[i], source[i]);
    }
}

/// Parts interleaved stereo frames into their two channels.
kernel split_stereo(frames: &[f32; n, 2], left: &mut [f32; n], right: &mut [f32; n]) {
    for i in 0..n {
        left[i] = frames[i, 0];
        right[i] = frames[i, 1];
    }
}

/// Joins two channels into interleaved stereo frames.
kernel join_stereo(left: &[f32; n], right: &[f32; n], frames: &mut [f32; n, 2]) {
    for i in 0..n {
        frames[i] = [left[i], right[i]];
    }
}
