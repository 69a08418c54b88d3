//! Jobs whose size is a count of bytes, or of bit fields.

use std::hint::black_box;

use base64_simd::{AsOut, STANDARD};
use bitpacking::{BitPacker, BitPacker8x};
use dslc_kernels::{codec, text};

use crate::{Job, Times, noise, race};

const SIZES: [usize; 2] = [256, 65536];

pub const JOBS: &[Job] = &[
    Job { name: "Adler-32", peer: "simd-adler32", sizes: SIZES, race: adler32 },
    Job { name: "to Base64", peer: "base64-simd", sizes: SIZES, race: to_base64 },
    Job { name: "from Base64", peer: "base64-simd", sizes: SIZES, race: from_base64 },
    Job { name: "UTF-8, mixed text", peer: "simdutf8", sizes: SIZES, race: utf8 },
    Job { name: "unpack 11 bits", peer: "bitpacking", sizes: SIZES, race: unpack_bits },
];

fn adler32(n: usize) -> Times {
    let bytes = noise(n);
    let (kernel, peer) =
        (|| codec::adler32(1, black_box(&bytes)), || simd_adler32::adler32(black_box(&&bytes[..])));
    assert_eq!(kernel(), peer());
    race(|| _ = black_box(kernel()), || _ = black_box(peer()))
}

fn to_base64(n: usize) -> Times {
    let (bytes, [mut ours, mut theirs]) = (noise(n), [0; 2].map(|_| vec![0; 4 * n.div_ceil(3)]));
    let times = race(
        || codec::to_base64(black_box(&bytes), &mut ours),
        || _ = black_box(STANDARD.encode(black_box(&bytes), theirs.as_out())),
    );
    assert_eq!(ours, theirs);
    times
}

fn from_base64(n: usize) -> Times {
    let (text, [mut ours, mut theirs]) =
        (STANDARD.encode_to_string(noise(n)).into_bytes(), [0; 2].map(|_| vec![0; n]));
    let times = race(
        || assert!(codec::from_base64(black_box(&text), &mut ours).0),
        || assert!(STANDARD.decode(black_box(&text), theirs.as_out()).is_ok()),
    );
    assert_eq!(ours, theirs);
    times
}

/// Characters of each length are equally common.
fn utf8(n: usize) -> Times {
    let mut mixed = String::new();
    while mixed.len() < n {
        mixed.push(['a', 'é', '€', '𝄞'][fastrand::usize(..(n - mixed.len()).min(4))]);
    }
    let mixed = mixed.as_bytes();
    race(
        || assert!(text::is_utf8(black_box(mixed))),
        || assert!(simdutf8::basic::from_utf8(black_box(mixed)).is_ok()),
    )
}

/// Each side reads its own layout. The crate's interleaves eight streams, so that no lane moves.
fn unpack_bits(n: usize) -> Times {
    const WIDTH: usize = 11;
    const BLOCK: usize = BitPacker8x::BLOCK_LEN;
    let (packed, packer, [mut ours, mut theirs]) =
        (noise(n * WIDTH / 8 + 3), BitPacker8x::new(), [0; 2].map(|_| vec![0; n]));
    codec::unpack_bits(WIDTH, &packed, &mut ours);
    let mut interleaved = vec![0; n * WIDTH / 8];
    for (fields, block) in ours.chunks(BLOCK).zip(interleaved.chunks_mut(BLOCK * WIDTH / 8)) {
        packer.compress(fields, block, WIDTH as u8);
    }
    let times = race(
        || codec::unpack_bits(black_box(WIDTH), &packed, &mut ours),
        || {
            for (block, fields) in
                interleaved.chunks(BLOCK * WIDTH / 8).zip(theirs.chunks_mut(BLOCK))
            {
                packer.decompress(block, fields, black_box(WIDTH as u8));
            }
        },
    );
    assert_eq!(ours, theirs);
    times
}
