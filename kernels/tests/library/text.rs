use dslc_kernels::text::*;

use crate::data::each_length;

#[test]
fn ascii_ends_at_the_first_other_byte() {
    each_length(|n, data| {
        let ascii = data.many(n, |random| random.u8(..128));
        let mixed = [ascii.clone(), vec![128], data.bytes(n)].concat();
        assert!(is_ascii(&ascii) && !is_ascii(&mixed) && !is_ascii(&mixed[..=n]));
        for (text, spare) in [(&ascii, 0), (&mixed, 0), (&mixed, 70)] {
            let mut utf16 = vec![999; n + spare];
            assert_eq!(widen_ascii(text, &mut utf16), n);
            let expected = ascii.iter().map(|&byte| byte.into()).chain(vec![999; spare]);
            assert_eq!(utf16, expected.collect::<Vec<u16>>());
        }
    });
}

#[test]
fn c_strings() {
    each_length(|n, data| {
        let text =
            String::from_iter(data.many(n, |random| ['a', 'é', '€', '𝄞'][random.usize(..4)]));
        let ended = [text.as_bytes(), &[0], &data.bytes(n)].concat();
        assert_eq!([text.as_bytes(), &ended].map(measure_c_string), [(text.len(), n); 2]);
    });
}

#[test]
fn lines() {
    each_length(|n, data| {
        let text = data.many(n, |random| random.u8(..40));
        let lines: Vec<_> = text.split(|&byte| byte == b'\n').collect();
        let last = lines.len() - 1;
        assert_eq!(line_and_column(&text), (last, lines[last].len()));
    });
}

#[test]
fn hexadecimal() {
    each_length(|n, data| {
        let (bytes, mut digits) = (data.bytes(n), vec![0; 2 * n]);
        to_hex(&bytes, &mut digits);
        let pair = |byte: &u8| [byte / 16, byte % 16].map(|k| char::from_digit(k.into(), 16));
        let expected: Option<String> = bytes.iter().flat_map(pair).collect();
        assert_eq!(String::from_utf8(digits).ok(), expected);
    });
}

#[test]
fn utf8_agrees_with_the_standard_library() {
    // Both sides of each boundary between kinds of bytes.
    const EDGES: [u8; 21] = [
        0, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xec,
        0xed, 0xee, 0xf0, 0xf3, 0xf4, 0xf5,
    ];
    let check = |text: &[u8]| assert_eq!(is_utf8(text), str::from_utf8(text).is_ok(), "{text:x?}");
    for pair in EDGES.into_iter().flat_map(|a| EDGES.map(|b| [a, b])) {
        (0..4).for_each(|more| check(&[&[b'a'; 63][..], &pair, &[0x80; 3][..more]].concat()));
    }
    each_length(|n, data| {
        let characters = data.many(n, |random| ['a', 'é', '€', '𝄞'][random.usize(..4)]);
        let text = String::from_iter(characters).into_bytes();
        check(&text);
        for byte in EDGES.into_iter().filter(|_| n > 0) {
            let (mut changed, at) = (text.clone(), data.0.usize(..text.len()));
            check(&changed[..at]);
            changed[at] = byte;
            check(&changed);
        }
    });
}
