use std::iter::{successors, zip};

use dslc_kernels::image::*;

use crate::data::{each_length, each_shape};

#[test]
fn colours() {
    each_length(|n, data| {
        let (rgb, mut grey) = (data.bytes(3 * n), data.bytes(n));
        rgb_to_grey(&rgb, &mut grey);
        let weigh =
            |rgb: &[u8]| zip(rgb, [77.0, 150.0, 29.0]).map(|(&c, w)| f32::from(c) * w).sum::<f32>();
        let expected = rgb.chunks(3).map(|pixel| (weigh(pixel) / 256.0).round() as u8);
        assert_eq!(grey, expected.collect::<Vec<_>>());

        let mut pixels = data.bytes(4 * n);
        let expected: Vec<_> = pixels.chunks(4).flat_map(|p| [p[2], p[1], p[0], p[3]]).collect();
        swap_red_blue(&mut pixels);
        assert_eq!(pixels, expected);
    });
}

#[test]
fn table() {
    each_length(|n, data| {
        let (table, mut pixels) = (data.bytes(256), data.bytes(n));
        let expected: Vec<_> = pixels.iter().map(|&pixel| table[usize::from(pixel)]).collect();
        apply_table(&table, &mut pixels);
        assert_eq!(pixels, expected);
    });
}

#[test]
fn blend_rounds_to_nearest() {
    each_length(|n, data| {
        let [top, alpha, mut bottom] = [(); 3].map(|()| data.bytes(n));
        let mixed = |at: usize| {
            let opacity = f64::from(alpha[at]) / 255.0;
            (f64::from(top[at]) * opacity + f64::from(bottom[at]) * (1.0 - opacity)).round() as u8
        };
        let expected: Vec<_> = (0..n).map(mixed).collect();
        blend(&top, &alpha, &mut bottom);
        assert_eq!(bottom, expected);
    });
}

#[test]
fn average_rounds_up() {
    each_length(|n, data| {
        let (source, mut target) = (data.bytes(n), data.bytes(n));
        let means = zip(&source, &target).map(|(&a, &b)| a.max(b) - a.abs_diff(b) / 2);
        let expected: Vec<_> = means.collect();
        average(&source, &mut target);
        assert_eq!(target, expected);
    });
}

#[test]
fn blur_leaves_the_padding_alone() {
    each_shape(|height, width, data| {
        let (from, to) = (width + 3, width + 5);
        let (source, mut target) = (data.bytes(height * from), data.bytes(height * to));
        let mut expected = target.clone();
        let around = |at: usize, len: usize| [at.saturating_sub(1), at, at, (at + 1).min(len - 1)];
        for (y, x) in (0..height * width).map(|at| (at / width, at % width)) {
            let pixels = around(y, height).map(|y| around(x, width).map(|x| source[y * from + x]));
            let sum: u32 = pixels.as_flattened().iter().map(|&pixel| u32::from(pixel)).sum();
            expected[y * to + x] = ((sum + 8) / 16) as u8;
        }
        blur(height, width, from, &source, to, &mut target);
        assert_eq!(target, expected);
    });
}

#[test]
fn escape_times_are_exact() {
    each_length(|n, data| {
        let (re, im, mut steps) = (data.real(n, 1.5), data.real(n, 1.5), vec![0; n]);
        escape_times(12, &re, &im, &mut steps);
        let time = |(re, im): (f32, f32)| {
            let next = |&(x, y): &(f32, f32)| Some((x * x - y * y + re, 2.0 * x * y + im));
            let orbit = successors(Some((0.0, 0.0)), next).take(12);
            orbit.take_while(|(x, y)| x * x + y * y <= 4.0).count() as u32
        };
        assert_eq!(steps, zip(re, im).map(time).collect::<Vec<_>>());
    });
}

#[test]
fn video() {
    each_shape(|h, w, data| {
        let (h, width) = (h.min(3), 2 * w);
        let (luma, cb, cr, mut rgb) =
            (data.bytes(4 * h * w), data.bytes(h * w), data.bytes(h * w), vec![0; 12 * h * w]);
        yuv420_to_rgb(2 * h, width, &luma, &cb, &cr, &mut rgb);
        for (at, pixel) in rgb.chunks(3).enumerate() {
            let l = (f32::from(luma[at]) - 16.0) / 219.0;
            let [u, v] = [&cb, &cr].map(|plane| {
                (f32::from(plane[at / width / 2 * w + at % width / 2]) - 128.0) / 224.0
            });
            let exact = [l + 1.402 * v, l - 0.344136 * u - 0.714136 * v, l + 1.772 * u];
            assert!(
                zip(pixel, exact)
                    .all(|(&own, exact)| (f32::from(own) - 255.0 * exact.clamp(0.0, 1.0)).abs()
                        < 2.0)
            );
        }
    });
}
