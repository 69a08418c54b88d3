//! Jobs on pixels of four bytes, whose size is the side of a square image, or the length of a row.

use std::hint::black_box;

use dslc_kernels::resize;
use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use png::Filter;

use crate::{Job, Times, noise, race};

const SIDES: [usize; 2] = [64, 1024];
const ROWS: [usize; 2] = [64, 4096];

pub const JOBS: &[Job] = &[
    Job { name: "halve across", peer: "fast_image_resize", sizes: SIDES, race: |n| halve(n, true) },
    Job { name: "halve down", peer: "fast_image_resize", sizes: SIDES, race: |n| halve(n, false) },
    Job { name: "unfilter, Sub", peer: "png", sizes: ROWS, race: |n| unfilter(n, 1, Filter::Sub) },
    Job {
        name: "unfilter, Average",
        peer: "png",
        sizes: ROWS,
        race: |n| unfilter(n, 3, Filter::Avg),
    },
    Job {
        name: "unfilter, Paeth",
        peer: "png",
        sizes: ROWS,
        race: |n| unfilter(n, 4, Filter::Paeth),
    },
];

/// The crate works out its weights in each call, so the kernels do too.
fn halve(side: usize, is_across: bool) -> Times {
    const TAPS: usize = 8;
    let (source, half) = (noise(4 * side * side), side / 2);
    let (mut first, mut weights, mut ours) =
        (vec![0; half], vec![0; half * TAPS], vec![0; 4 * side * half]);
    let [width, height] = if is_across { [half, side] } else { [side, half] };
    let image =
        ImageRef::new(side as u32, side as u32, &source, PixelType::U8x4).expect("the sizes fit");
    let (mut resizer, mut theirs) =
        (Resizer::new(), Image::new(width as u32, height as u32, PixelType::U8x4));
    let options = ResizeOptions::new()
        .resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom))
        .use_alpha(false);
    let times = race(
        || {
            let taps = black_box(TAPS);
            resize::cubic_weights(side, taps, &mut first, &mut weights);
            match is_across {
                true => resize::across(side, side, taps, &first, &weights, &source, &mut ours),
                false => resize::down(side, 4 * side, taps, &first, &weights, &source, &mut ours),
            }
        },
        || resizer.resize(&image, &mut theirs, &options).expect("the pixel types agree"),
    );
    assert!(ours.iter().zip(theirs.buffer()).all(|(a, &b)| a.abs_diff(b) <= 1));
    times
}

fn unfilter(pixels: usize, kind: u8, filter: Filter) -> Times {
    let (above, mut ours) = (noise(4 * pixels), noise(4 * pixels));
    let mut theirs = ours.clone();
    let kernel =
        |row: &mut [u8]| dslc_kernels::png::unfilter(black_box(kind), black_box(4), &above, row);
    let peer = |row: &mut [u8]| {
        png::benchable_apis::unfilter(black_box(filter), black_box(4), &above, row)
    };
    kernel(&mut ours);
    peer(&mut theirs);
    assert_eq!(ours, theirs);
    race(|| kernel(&mut ours), || peer(&mut theirs))
}
