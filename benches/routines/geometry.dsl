// Geometry and graphics.

// The nearest triangle that a ray hits, by the method of Moller and Trumbore.
// sizes: 21, 500, 40000
// args(n): n, real(3), real(3), real(9 * n)
kernel nearest_hit(n: index, origin: &[f32; 3], ray: &[f32; 3], tri: &[f32; n, 9]) -> (index, f32) {
    #pragma fp strict
    let mut nearest: f32 = 1000000.0;
    let mut hit: index = -1;
    for i in 0..n {
        let ax = tri[i, 3] - tri[i, 0];
        let ay = tri[i, 4] - tri[i, 1];
        let az = tri[i, 5] - tri[i, 2];
        let bx = tri[i, 6] - tri[i, 0];
        let by = tri[i, 7] - tri[i, 1];
        let bz = tri[i, 8] - tri[i, 2];
        let px = ray[1] * bz - ray[2] * by;
        let py = ray[2] * bx - ray[0] * bz;
        let pz = ray[0] * by - ray[1] * bx;
        let det = ax * px + ay * py + az * pz;
        if abs(det) < 0.000001 { continue; }
        let inverse = 1.0 / det;
        let sx = origin[0] - tri[i, 0];
        let sy = origin[1] - tri[i, 1];
        let sz = origin[2] - tri[i, 2];
        let u = (sx * px + sy * py + sz * pz) * inverse;
        if u < 0.0 || u > 1.0 { continue; }
        let qx = sy * az - sz * ay;
        let qy = sz * ax - sx * az;
        let qz = sx * ay - sy * ax;
        let v = (ray[0] * qx + ray[1] * qy + ray[2] * qz) * inverse;
        if v < 0.0 || u + v > 1.0 { continue; }
        let t = (bx * qx + by * qy + bz * qz) * inverse;
        if t > 0.0 && t < nearest {
            nearest = t;
            hit = i;
        }
    }
    return (hit, nearest);
}

// The numbers of the spheres that touch a view's six planes.
// sizes: 40, 1000, 100000
// args(n): n, real(24, -0.5, 1), real(4 * n, 0, 1), zeros(n)
kernel cull_spheres(n: index, planes: &[f32; 6, 4], spheres: &[f32; n, 4], visible: &mut [u32]) -> index {
    #pragma fp strict
    let mut count: index = 0;
    for i in 0..n {
        let mut inside = true;
        for p in 0..6 {
            let distance = planes[p, 0] * spheres[i, 0] + planes[p, 1] * spheres[i, 1] + planes[p, 2] * spheres[i, 2] + planes[p, 3];
            if distance < 0.4 - spheres[i, 3] { inside = false; }
        }
        if inside {
            visible[count] = i as u32;
            count += 1;
        }
    }
    return count;
}

// Whether each point lies in a polygon, by its crossings.
// sizes: (20, 5), (300, 24), (5000, 100)
// args(n, m): real(n), real(n), real(m + 1), real(m + 1), zeros(n)
kernel in_polygon(x: &[f64], y: &[f64], px: &[f64], py: &[f64], inside: &mut [u8]) {
    #pragma fp strict
    let m = px.len();
    for i in 0..x.len() {
        let mut odd = false;
        let mut j = m - 1;
        for k in 0..m {
            if (py[k] > y[i]) != (py[j] > y[i]) {
                let crossing = (px[j] - px[k]) * (y[i] - py[k]) / (py[j] - py[k]) + px[k];
                if x[i] < crossing { odd = !odd; }
            }
            j = k;
        }
        inside[i] = odd as u8;
    }
}

// One triangle into a depth buffer, by edge functions.
// sizes: (12, 20), (64, 100), (600, 900)
// args(h, w): h, w, [0, 0, w, h // 3, w // 3, h], real(3, 0, 1), 77, real(h * w, 0, 1), zeros(h * w)
kernel rasterize(h: index, w: index, v: &[i32; 3, 2], z: &[f32; 3], colour: u32, depth: &mut [f32; h, w], image: &mut [u32; h, w]) {
    #pragma fp strict
    let area = (v[1, 0] - v[0, 0]) * (v[2, 1] - v[0, 1]) - (v[1, 1] - v[0, 1]) * (v[2, 0] - v[0, 0]);
    let scale = 1.0 / max(area, 1) as f32;
    for y in 0..h {
        for x in 0..w {
            let px = x as i32;
            let py = y as i32;
            let w0 = (v[2, 0] - v[1, 0]) * (py - v[1, 1]) - (v[2, 1] - v[1, 1]) * (px - v[1, 0]);
            let w1 = (v[0, 0] - v[2, 0]) * (py - v[2, 1]) - (v[0, 1] - v[2, 1]) * (px - v[2, 0]);
            let w2 = (v[1, 0] - v[0, 0]) * (py - v[0, 1]) - (v[1, 1] - v[0, 1]) * (px - v[0, 0]);
            if w0 >= 0 && w1 >= 0 && w2 >= 0 {
                let here = (w0 as f32 * z[0] + w1 as f32 * z[1] + w2 as f32 * z[2]) * scale;
                if here <= depth[y, x] {
                    depth[y, x] = here;
                    image[y, x] = colour;
                }
            }
        }
    }
}

// Each vertex moved by a blend of four bones.
// sizes: 20, 500, 40000
// args(n): n, real(32 * 12), whole(4 * n, 0, 32), real(4 * n, 0, 0.5), real(3 * n), zeros(3 * n)
kernel skin(n: index, bones: &[f32; 32, 3, 4], joints: &[u8; n, 4], weights: &[f32; n, 4], rest: &[f32; n, 3], posed: &mut [f32; n, 3]) {
    for i in 0..n {
        let mut m: [f32; 3, 4] = [0.0; 3, 4];
        for k in 0..4 {
            let bone = joints[i, k] as index;
            for r in 0..3 {
                for c in 0..4 { m[r, c] += weights[i, k] * bones[bone, r, c]; }
            }
        }
        for r in 0..3 {
            posed[i, r] = m[r, 0] * rest[i, 0] + m[r, 1] * rest[i, 1] + m[r, 2] * rest[i, 2] + m[r, 3];
        }
    }
}

// The centroid of a cloud of points, and its covariance.
// sizes: 30, 700, 100000
// args(n): n + 1, real(3 * n + 3), zeros(3), zeros(9)
kernel cloud_covariance(n: index, points: &[f32; n, 3], centre: &mut [f32; 3], covariance: &mut [f32; 3, 3]) {
    let mut sum: [f32; 3] = [0.0; 3];
    for i in 0..n {
        for c in 0..3 { sum[c] += points[i, c]; }
    }
    for c in 0..3 { centre[c] = sum[c] / n as f32; }
    let mut moments: [f32; 3, 3] = [0.0; 3, 3];
    for i in 0..n {
        for r in 0..3 {
            for c in 0..3 { moments[r, c] += (points[i, r] - centre[r]) * (points[i, c] - centre[c]); }
        }
    }
    for r in 0..3 {
        for c in 0..3 { covariance[r, c] = moments[r, c] / n as f32; }
    }
}
