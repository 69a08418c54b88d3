use dslc_kernels::codec::*;

use crate::data::each_length;

#[test]
fn adler() {
    let expected = |bytes: &[u8]| {
        let step = |(a, b): (u32, u32), &byte: &u8| {
            ((a + u32::from(byte)) % 65521, (b + a + u32::from(byte)) % 65521)
        };
        let (a, b) = bytes.iter().fold((1, 0), step);
        b << 16 | a
    };
    assert_eq!(adler32(1, b"Wikipedia"), 0x11e6_0398);
    assert_eq!(adler32(1, &[255; 12_000]), expected(&[255; 12_000]));
    each_length(|n, data| {
        let bytes = data.bytes(n);
        assert_eq!(adler32(adler32(1, &bytes[..n / 3]), &bytes[n / 3..]), expected(&bytes));
    });
}

/// Bit `k` of a stream that starts at the high bit of each byte, with zeros after its end.
fn bit_from_top(bytes: &[u8], k: usize) -> usize {
    bytes.get(k / 8).map_or(0, |byte| usize::from(byte >> (7 - k % 8) & 1))
}

#[test]
fn base64_both_ways() {
    let digits: Vec<u8> =
        (b'A'..=b'Z').chain(b'a'..=b'z').chain(b'0'..=b'9').chain(*b"+/").collect();
    each_length(|n, data| {
        let (bytes, mut text, mut back) = (data.bytes(n), vec![0; 4 * n.div_ceil(3)], vec![0; n]);
        let digit = |i: usize| {
            digits[(0..6).fold(0, |value, k| value << 1 | bit_from_top(&bytes, 6 * i + k))]
        };
        let mut expected: Vec<u8> = (0..(8 * n).div_ceil(6)).map(digit).collect();
        expected.resize(text.len(), b'=');
        to_base64(&bytes, &mut text);
        assert_eq!(text, expected);
        assert_eq!(from_base64(&text, &mut back), (true, n));
        assert_eq!(back, bytes);

        for bad in [b'-', b'A' + 128].into_iter().filter(|_| n > 0) {
            let (mut spoilt, at, mut back) = (text.clone(), data.0.usize(..text.len()), vec![0; n]);
            spoilt[at] = bad;
            let good = at / 4 * 3;
            assert_eq!(from_base64(&spoilt, &mut back), (false, good));
            assert_eq!(back, [&bytes[..good], &vec![0; n - good]].concat());
        }
    });
}

#[test]
fn base64_has_one_spelling() {
    assert_eq!(from_base64(b"Zm8=", &mut [0; 2]), (true, 2));
    for text in ["Zm9=", "Zh==", "Z===", "====", "Zm=v", "Zg", "Zg=", "Zg==Zg=="] {
        assert_eq!(from_base64(text.as_bytes(), &mut [0; 6]), (false, 0), "{text}");
    }
}

#[test]
fn bit_fields() {
    each_length(|n, data| {
        for (width, spare) in [(1, 0), (3, 3), (8, 0), (11, 0), (11, 3), (25, 1), (26, 3), (32, 0)]
        {
            let (packed, mut fields) = (data.bytes((n * width).div_ceil(8) + spare), vec![0; n]);
            unpack_bits(width, &packed, &mut fields);
            let bit = |k: usize| u32::from(packed[k / 8] >> (k % 8) & 1);
            let expected = (0..n).map(|i| (0..width).map(|k| bit(i * width + k) << k).sum());
            assert_eq!(fields, expected.collect::<Vec<u32>>(), "{width} bits");
        }
    });
    assert!(try_unpack_bits(3, &[0], &mut [0; 3]).is_err());
}
