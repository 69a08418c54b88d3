// Operators on columns.

// Sums and counts of four groups of the rows that pass a filter.
// args(n): 2400, whole(n, 0, 2500), whole(n, 0, 4), whole(n, 1, 50), whole(n, 100, 99999), whole(n, 0, 10), zeros(16)
kernel pricing_summary(cutoff: i32, shipped: &[i32], flag: &[u8], quantity: &[i32], price: &[i32], discount: &[i32], report: &mut [i64; 4, 4]) {
    for g in 0..4 {
        for c in 0..4 { report[g, c] = 0; }
    }
    for i in 0..shipped.len() {
        if shipped[i] <= cutoff {
            let g = flag[i] as index;
            report[g, 0] += 1;
            report[g, 1] += quantity[i] as i64;
            report[g, 2] += price[i] as i64;
            report[g, 3] += price[i] as i64 * (100 - discount[i]) as i64;
        }
    }
}

// The year, month and day of each count of days since 1970.
// args(n): whole(n, -20000, 40000), zeros(n), zeros(n), zeros(n)
kernel civil_dates(days: &[i32], year: &mut [i16], month: &mut [u8], day: &mut [u8]) {
    for i in 0..days.len() {
        let z = days[i] + 719468;
        let era = (if z >= 0 { z } else { z - 146096 }) / 146097;
        let of_era = (z - era * 146097) as u32;
        let years = (of_era - of_era / 1460 + of_era / 36524 - of_era / 146096) / 365;
        let of_year = of_era - (365 * years + years / 4 - years / 100);
        let shifted = (5 * of_year + 2) / 153;
        let m = if shifted < 10 { shifted + 3 } else { shifted - 9 };
        day[i] = (of_year - (153 * shifted + 2) / 5 + 1) as u8;
        month[i] = m as u8;
        year[i] = (years as i32 + era * 400 + (m <= 2) as i32) as i16;
    }
}

const SALT: [u32; 8] = [2654435761, 2246822519, 3266489917, 668265263, 374761393, 1597334677, 3812015801, 2891336453];

// Probes a Bloom filter of 256-bit blocks.
// sizes: 83, 2003, 100003
// args(n): 512, noise(4096) | noise(4096) | noise(4096), noise(n), zeros(n)
kernel probe_filter(blocks: index, filter: &[u32; blocks, 8], hashes: &[u64], found: &mut [u8]) -> index {
    let mut count: index = 0;
    for i in 0..hashes.len() {
        let block = (((hashes[i] >> 32) * blocks as u64) >> 32) as index;
        let key = hashes[i] as u32;
        let mut all = true;
        for k in 0..8 {
            let bit = (key * SALT[k]) >> 27;
            if ((filter[block, k] >> bit) & 1) == 0 { all = false; }
        }
        found[i] = all as u8;
        count += all as index;
    }
    return count;
}

// The range, the count and the runs of each page of a column with nulls.
// sizes: (2, 40), (8, 256), (300, 1024)
// args(p, n): p, n, whole(p * n, -3, 3), whole(p * n, 0, 9), zeros(4 * p)
kernel page_statistics(pages: index, n: index, values: &[i64; pages, n], valid: &[u8; pages, n], statistics: &mut [i64; pages, 4]) {
    for p in 0..pages {
        let mut low: i64 = 9000000000000000000;
        let mut high: i64 = -9000000000000000000;
        let mut nulls: i64 = 0;
        let mut runs: i64 = 0;
        for i in 0..n {
            if valid[p, i] == 0 {
                nulls += 1;
            } else {
                low = min(low, values[p, i]);
                high = max(high, values[p, i]);
            }
            if i == 0 || values[p, i] != values[p, i - 1] { runs += 1; }
        }
        statistics[p, 0] = low;
        statistics[p, 1] = high;
        statistics[p, 2] = nulls;
        statistics[p, 3] = runs;
    }
}

// The ends of the fields of CSV text, outside quotes.
// args(n): np.array([97] * 40 + [44] * 5 + [10, 34])[whole(n, 0, 47)], zeros(n)
kernel field_ends(text: &[u8], ends: &mut [u32]) -> (index, index) {
    let mut quoted = false;
    let mut fields: index = 0;
    let mut lines: index = 0;
    for i in 0..text.len() {
        let c = text[i];
        if c == 34 {
            quoted = !quoted;
        } else if !quoted && (c == 44 || c == 10) {
            ends[fields] = i as u32;
            fields += 1;
            if c == 10 { lines += 1; }
        }
    }
    return (fields, lines);
}

// Parses decimals of eight characters, with leading blanks. A bad one gives -1.
// sizes: 21, 500, 50000
// args(n): n, np.array(list(range(48, 58)) * 9 + [32, 65])[whole(8 * n, 0, 92)], zeros(n)
kernel parse_fixed(n: index, text: &[u8; n, 8], values: &mut [i32; n]) -> index {
    let mut errors: index = 0;
    for i in 0..n {
        let mut value: i32 = 0;
        let mut started = false;
        let mut bad = false;
        for k in 0..8 {
            let c = text[i, k];
            if c >= 48 && c <= 57 {
                value = 10 * value + (c as i32 - 48);
                started = true;
            } else if c != 32 || started {
                bad = true;
            }
        }
        values[i] = if bad { -1 } else { value };
        errors += bad as index;
    }
    return errors;
}
