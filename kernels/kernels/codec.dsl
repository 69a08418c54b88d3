/// The Adler-32 checksum of RFC 1950. `checksum` is that of all the bytes before these, or 1 if there
/// are none.
kernel adler32(checksum: u32, bytes: &[u8]) -> u32 {
    const MODULUS: u32 = 65521;
    // The most bytes whose sums cannot overflow.
    const RUN: index = 5552;
    let mut a = checksum & 0xffff;
    let mut b = checksum >> 16;
    for start in (0..bytes.len()).step_by(RUN) {
        for i in start..min(start + RUN, bytes.len()) {
            a += bytes[i] as u32;
            b += a;
        }
        a %= MODULUS;
        b %= MODULUS;
    }
    b << 16 | a
}

const DIGITS: [u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const VALUES: [u8; 128] = inverse(&DIGITS);

/// The value of each ASCII character, or 255 if it is no digit.
fn inverse(digits: &[u8]) -> [u8; 128] {
    let mut values = [255; 128];
    for i in 0..digits.len() {
        values[digits[i]] = i as u8;
    }
    values
}

fn encode(a: u8, b: u8, c: u8) -> [u8; 4] {
    [DIGITS[a >> 2], DIGITS[(a << 4 | b >> 4) & 63], DIGITS[(b << 2 | c >> 6) & 63], DIGITS[c & 63]]
}

/// Whether all four are digits, and their bytes.
fn decode(p: u8, q: u8, r: u8, s: u8) -> (bool, [u8; 3]) {
    let (a, b, c, d) = (VALUES[p & 127], VALUES[q & 127], VALUES[r & 127], VALUES[s & 127]);
    (a | b | c | d | p | q | r | s < 128, [a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d])
}

/// Encodes in the Base64 of RFC 4648, with padding: four characters for every three bytes or fewer.
kernel to_base64(bytes: &[u8; n], text: &mut [u8; n.div_ceil(3), 4]) {
    let whole = n / 3;
    #pragma clang loop interleave(disable)
    for i in 0..whole {
        text[i] = encode(bytes[3 * i], bytes[3 * i + 1], bytes[3 * i + 2]);
    }
    if n % 3 > 0 {
        let has_two = n % 3 == 2;
        let [p, q, r, _] = encode(bytes[3 * whole], if has_two { bytes[n - 1] } else { 0 }, 0);
        text[whole] = [p, q, if has_two { r } else { b'=' }, b'='];
    }
}

/// Undoes `to_base64`. Returns whether all of `text` is what that would write, and how many bytes
/// were stored before the end or the first bad group of four. `bytes` needs room for those alone.
kernel from_base64(text: &[u8], bytes: &mut [u8]) -> (bool, index) {
    let n = text.len();
    let is_padded = n % 4 == 0 && n > 0 && text[n - 1] == b'=';
    let whole = n / 4 - is_padded as index;
    #pragma clang loop interleave(disable)
    for i in 0..whole {
        let (is_valid, group) = decode(text[4 * i], text[4 * i + 1], text[4 * i + 2], text[4 * i + 3]);
        if !is_valid {
            return (false, 3 * i);
        }
        (bytes[3 * i], bytes[3 * i + 1], bytes[3 * i + 2]) = (group[0], group[1], group[2]);
    }
    if !is_padded {
        return (n % 4 == 0, 3 * whole);
    }
    let has_two = text[n - 2] != b'=';
    let (is_valid, [a, b, c]) = decode(text[n - 4], text[n - 3], if has_two { text[n - 2] } else { b'A' }, b'A');
    if !is_valid || c != 0 || (!has_two && b != 0) {
        return (false, 3 * whole);
    }
    bytes[3 * whole] = a;
    if has_two {
        bytes[3 * whole + 1] = b;
    }
    (true, 3 * whole + 1 + has_two as index)
}

/// Reads fields of `width` bits, from 1 to 32, that are packed from the low bit of each byte, as in
/// Parquet. It is fastest up to 25 bits, and if three spare bytes follow the last field.
kernel unpack_bits(width: index, packed: &[u8], fields: &mut [u32; n]) {
    require width >= 1 && width <= 32 && n * width <= 8 * packed.len();
    let mask = u32::MAX >> (32 - width);
    // So many fields lie in a word of four bytes that is all inside the input.
    let room = 8 * max(packed.len() - 3, 0);
    let quick = if width > 25 { 0 } else if n * width <= room { n } else { room / width };
    let words = &mut fields[..quick];
    for i in 0..words.len() {
        let at = i * width / 8;
        let word = u32::from_le_bytes([packed[at], packed[at + 1], packed[at + 2], packed[at + 3]]);
        words[i] = word >> (i * width % 8) & mask;
    }
    #pragma clang loop vectorize(disable)
    for i in quick..n {
        let mut word: u64 = 0;
        #pragma clang loop vectorize(disable)
        for at in (i * width / 8..((i + 1) * width).div_ceil(8)).rev() {
            word = word << 8 | packed[at] as u64;
        }
        fields[i] = (word >> (i * width % 8)) as u32 & mask;
    }
}
