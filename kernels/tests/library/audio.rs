use std::iter::zip;

use dslc_kernels::audio::*;

use crate::data::{assert_close, each_length, each_shape, for_types};

#[test]
fn fir() {
    for_types!(f32: fir_f32, f64: fir_f64 => |T, fir| each_shape(|n, extra, data| {
        let [taps, x, mut y] = [extra + 1, n + extra, n].map(|len| data.whole::<T>(len));
        fir(&taps, &x, &mut y);
        let outputs = x.windows(taps.len()).map(|x| zip(x, &taps).map(|(x, tap)| x * tap).sum());
        assert_eq!(y, outputs.collect::<Vec<T>>());
    }));
}

#[test]
fn biquad_goes_on_from_its_state() {
    let coefficients = [0.25, 0.5, 0.25, -0.375, 0.125];
    let [b0, b1, b2, a1, a2] = coefficients.map(f64::from);
    each_shape(|frames, channels, data| {
        let mut samples = data.real(2 * frames * channels, 1.0);
        // Direct form I, after two frames of silence.
        let x: Vec<f64> = [vec![0.0; 2 * channels], samples.clone()]
            .concat()
            .into_iter()
            .map(f64::from)
            .collect();
        let mut y = vec![0.0; x.len()];
        for at in 2 * channels..x.len() {
            let (one, two) = (at - channels, at - 2 * channels);
            y[at] = b0 * x[at] + b1 * x[one] + b2 * x[two] - a1 * y[one] - a2 * y[two];
        }
        let mut state = vec![0.0; 2 * channels];
        let (first, second) = samples.split_at_mut(frames * channels);
        biquad(frames, channels, &coefficients, &mut state, first);
        biquad(frames, channels, &coefficients, &mut state, second);
        assert_close(&samples, &y[2 * channels..], 1e-6);
    });
}

#[test]
fn smooth_returns_its_last_level() {
    each_length(|n, data| {
        let (x, mut y) = (data.real(n, 1.0), vec![0.0; n]);
        let last = smooth(0.125, 0.5, &x, &mut y);
        let levels = x.iter().scan(0.5, |level, &x| {
            *level += 0.125 * (f64::from(x) - *level);
            Some(*level)
        });
        assert_close(&y, &levels.collect::<Vec<_>>(), 1e-6);
        assert_close(&[last], &[y.last().map_or(0.5, |&y| y.into())], 1e-6);
    });
}

#[test]
fn filters_in_place() {
    each_length(|n, data| {
        let x = data.whole::<f32>(n + 1);
        let mut samples = x[1..].to_vec();
        pre_emphasis(0.75, x[0], &mut samples);
        assert_eq!(samples, x.windows(2).map(|x| x[1] - 0.75 * x[0]).collect::<Vec<_>>());

        for delay in [0, 1, 3, 8, 20, 100] {
            let (mut samples, mut expected) = (x.clone(), x.clone());
            echo(delay, -1.0, &mut samples);
            (delay..=n).for_each(|i| expected[i] -= expected[i - delay]);
            assert_eq!(samples, expected);
        }
    });
}

#[test]
fn limit_follows_the_peak() {
    each_length(|n, data| {
        let (mut samples, mut peak) = (data.real(n, 1.0), 0.75_f32);
        let limited = samples.iter().map(|&sample| {
            peak = sample.abs().max(0.5 * peak);
            f64::from(sample) * (0.6 / f64::from(peak)).min(1.0)
        });
        let expected: Vec<_> = limited.collect();
        assert_eq!(limit(0.6, 0.5, 0.75, &mut samples), peak);
        assert_close(&samples, &expected, 1e-6);
        assert!(samples.iter().all(|sample| sample.abs() <= 0.6));
    });
}

#[test]
fn sixteen_bit_samples() {
    each_length(|n, data| {
        let [pcm, mut mix] = [(); 2].map(|()| data.many(n, |random| random.i16(..)));
        let expected: Vec<_> = zip(&pcm, &mix).map(|(a, &b)| a.saturating_add(b)).collect();
        mix_pcm16(&pcm, &mut mix);
        assert_eq!(mix, expected);

        let mut samples = data.real(n, 1.5);
        to_pcm16(&samples, &mut mix);
        let rounded = samples.iter().map(|x| (x * 32768.0).round_ties_even() as i16);
        assert_eq!(mix, rounded.collect::<Vec<_>>());
        from_pcm16(&pcm, &mut samples);
        assert_eq!(samples, pcm.iter().map(|&x| f32::from(x) / 32768.0).collect::<Vec<_>>());
    });
}

#[test]
fn stereo() {
    each_length(|n, data| {
        let [frames, mut left, mut right] = [2 * n, n, n].map(|len| data.real(len, 1.0));
        split_stereo(&frames, &mut left, &mut right);
        let mut joined = vec![0.0; 2 * n];
        join_stereo(&left, &right, &mut joined);
        assert_eq!(joined, frames);
        assert_eq!((left, right), frames.chunks(2).map(|frame| (frame[0], frame[1])).unzip());
    });
}
