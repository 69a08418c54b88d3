// Subscripts, exits and updates that depend on the data.

kernel interpolate(x: &[f32], table: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        let k = floor(x[i]) as index;
        let t = x[i] - k as f32;
        y[i] = (1.0 - t) * table[k] + t * table[k + 1];
    }
}

kernel rotate_image(h: index, w: index, c: f32, s: f32, image: &[f32; h, w], out: &mut [f32; h, w]) {
    for y in 0..h {
        for x in 0..w {
            let u = (c * x as f32) + (s * y as f32);
            let v = (c * y as f32) - (s * x as f32);
            let mut value: f32 = 0.0;
            if u >= 0.0 && v >= 0.0 && u < (w - 1) as f32 && v < (h - 1) as f32 {
                let j = u as index;
                let i = v as index;
                let a = u - j as f32;
                let b = v - i as f32;
                let top = image[i, j] + a * (image[i, j + 1] - image[i, j]);
                let bottom = image[i + 1, j] + a * (image[i + 1, j + 1] - image[i + 1, j]);
                value = top + b * (bottom - top);
            }
            out[y, x] = value;
        }
    }
}

kernel search_sorted(edges: &[f32], x: &[f32], place: &mut [u32]) {
    for i in 0..x.len() {
        let mut low: index = 0;
        let mut high = edges.len();
        while low < high {
            let middle = (low + high) / 2;
            if edges[middle] < x[i] { low = middle + 1; } else { high = middle; }
        }
        place[i] = low as u32;
    }
}

kernel count_members(filter: &[u32; 1024], keys: &[u32]) -> index {
    let mut count: index = 0;
    for i in 0..keys.len() {
        let first = keys[i] * 0x9e3779b1 >> 17;
        let second = keys[i] * 0x85ebca6b >> 17;
        if filter[first / 32] >> (first % 32) & 1 != 0 && filter[second / 32] >> (second % 32) & 1 != 0 { count += 1; }
    }
    return count;
}

kernel group_totals(group: &[u32], value: &[f64], sum: &mut [f64], count: &mut [u32]) {
    for i in 0..group.len() {
        sum[group[i]] += value[i];
        count[group[i]] += 1;
    }
}

kernel bounding_box(h: index, w: index, mask: &[u8; h, w]) -> (index, index, index, index) {
    let mut left = w;
    let mut right: index = 0;
    let mut top = h;
    let mut bottom: index = 0;
    for y in 0..h {
        for x in 0..w {
            if mask[y, x] > 200 {
                left = min(left, x);
                right = max(right, x);
                top = min(top, y);
                bottom = max(bottom, y);
            }
        }
    }
    return (left, right, top, bottom);
}

kernel neighbour_forces(n: index, m: index, p: &[f32; n, 3], near: &[u32; n, m], force: &mut [f32; n, 3]) {
    for i in 0..n {
        let mut fx: f32 = 0.0;
        let mut fy: f32 = 0.0;
        let mut fz: f32 = 0.0;
        for k in 0..m {
            let j = near[i, k];
            let dx = p[i, 0] - p[j, 0];
            let dy = p[i, 1] - p[j, 1];
            let dz = p[i, 2] - p[j, 2];
            let square = dx * dx + dy * dy + dz * dz;
            if square < 9.0 {
                let inverse = 1.0 / (square + 1.0);
                let cube = inverse * inverse * inverse;
                let push = 48.0 * cube * (cube - 0.5) * inverse * (9.0 - square);
                fx += push * dx;
                fy += push * dy;
                fz += push * dz;
            }
        }
        force[i, 0] = fx;
        force[i, 1] = fy;
        force[i, 2] = fz;
    }
}
