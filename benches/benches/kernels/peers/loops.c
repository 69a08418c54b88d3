// The kernels' jobs in C, with `restrict`, and in the loop order and types that suit a vectorizer.
// Like the kernels, each takes a pointer and a count for an array, and checks the counts once.

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define IN(type, name) const type *restrict name, size_t name##_len
#define OUT(type, name) type *restrict name, size_t name##_len
#define EACH(i, count) for (size_t i = 0; i < (count); i++)

static inline void require(int condition) {
    if (!condition) abort();
}

void axpy(float a, IN(float, x), OUT(float, y)) {
    require(x_len == y_len);
    EACH(i, y_len) y[i] += a * x[i];
}

void complex_multiply(IN(float, x), IN(float, y), OUT(float, z)) {
    require(x_len == z_len && y_len == z_len);
    EACH(i, z_len / 2) {
        z[2 * i] = x[2 * i] * y[2 * i] - x[2 * i + 1] * y[2 * i + 1];
        z[2 * i + 1] = x[2 * i] * y[2 * i + 1] + x[2 * i + 1] * y[2 * i];
    }
}

void quantize(float scale, IN(float, x), OUT(int8_t, q)) {
    require(x_len == q_len);
    EACH(i, x_len) q[i] = (int8_t)fminf(fmaxf(rintf(x[i] * scale), -128), 127);
}

void softmax(IN(float, x), OUT(float, y)) {
    require(x_len == y_len);
    float greatest = -FLT_MAX, sum = 0;
    EACH(i, x_len) greatest = fmaxf(greatest, x[i]);
    EACH(i, x_len) sum += y[i] = expf(x[i] - greatest);
    EACH(i, x_len) y[i] /= sum;
}

void to_buckets(uint32_t buckets, OUT(uint32_t, hashes)) {
    require(buckets != 0);
    EACH(i, hashes_len) hashes[i] %= buckets;
}

float dot(IN(float, x), IN(float, y)) {
    require(x_len == y_len);
    float sum = 0;
    EACH(i, x_len) sum += x[i] * y[i];
    return sum;
}

float cosine(IN(float, x), IN(float, y)) {
    require(x_len == y_len);
    float xy = 0, xx = 0, yy = 0;
    EACH(i, x_len) {
        xy += x[i] * y[i];
        xx += x[i] * x[i];
        yy += y[i] * y[i];
    }
    return xy / sqrtf(xx * yy);
}

int32_t dot_i8(IN(int8_t, x), IN(int8_t, y)) {
    require(x_len == y_len);
    int32_t sum = 0;
    EACH(i, x_len) sum += x[i] * y[i];
    return sum;
}

uint64_t hamming(IN(uint8_t, x), IN(uint8_t, y)) {
    require(x_len == y_len);
    uint64_t bits = 0;
    EACH(i, x_len / 8) {
        uint64_t a, b;
        memcpy(&a, x + 8 * i, 8);
        memcpy(&b, y + 8 * i, 8);
        bits += __builtin_popcountll(a ^ b);
    }
    for (size_t i = x_len / 8 * 8; i < x_len; i++) bits += __builtin_popcount(x[i] ^ y[i]);
    return bits;
}

size_t count(uint8_t wanted, IN(uint8_t, x)) {
    require(x_len <= UINT32_MAX);
    uint32_t found = 0;
    EACH(i, x_len) found += x[i] == wanted;
    return found;
}

// The C library's own is what a C programmer would call.
size_t find(uint8_t wanted, IN(uint8_t, x)) {
    const uint8_t *found = memchr(x, wanted, x_len);
    return found ? (size_t)(found - x) : x_len;
}

size_t common_prefix(IN(uint8_t, x), IN(uint8_t, y)) {
    size_t end = x_len < y_len ? x_len : y_len, i = 0;
    while (i + 8 <= end && memcmp(x + i, y + i, 8) == 0) i += 8;
    while (i < end && x[i] == y[i]) i++;
    return i;
}

size_t argmax(IN(float, x)) {
    require(x_len > 0);
    size_t at = 0;
    float best = x[0];
    EACH(i, x_len) {
        if (x[i] > best) {
            best = x[i];
            at = i;
        }
    }
    return at;
}

size_t filter_above(float limit, IN(float, x), OUT(float, kept)) {
    require(x_len <= kept_len);
    size_t used = 0;
    EACH(i, x_len) {
        kept[used] = x[i];
        used += x[i] > limit;
    }
    return used;
}

uint32_t offsets(IN(uint32_t, lengths), OUT(uint32_t, starts)) {
    require(lengths_len == starts_len);
    uint32_t end = 0;
    EACH(i, lengths_len) {
        starts[i] = end;
        end += lengths[i];
    }
    return end;
}

float smooth(float weight, float level, IN(float, x), OUT(float, y)) {
    require(x_len == y_len);
    EACH(i, x_len) y[i] = level = fmaf(1 - weight, level, weight * x[i]);
    return level;
}

void histogram(IN(uint8_t, bytes), OUT(uint32_t, counts)) {
    require(counts_len == 256);
    EACH(i, bytes_len) counts[bytes[i]]++;
}

void blend(IN(uint8_t, top), IN(uint8_t, alpha), OUT(uint8_t, bottom)) {
    require(top_len == bottom_len && alpha_len == bottom_len);
    EACH(i, bottom_len) {
        uint16_t sum = top[i] * alpha[i] + bottom[i] * (255 - alpha[i]) + 127;
        bottom[i] = sum / 255;
    }
}

void rgb_to_grey(IN(uint8_t, rgb), OUT(uint8_t, grey)) {
    require(rgb_len == 3 * grey_len);
    EACH(i, grey_len) {
        uint16_t sum = 77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128;
        grey[i] = sum >> 8;
    }
}

void apply_table(IN(uint8_t, table), OUT(uint8_t, pixels)) {
    require(table_len == 256);
    EACH(i, pixels_len) pixels[i] = table[pixels[i]];
}

// Tap by tap, over stretches that stay in the cache.
void fir(IN(float, taps), IN(float, x), OUT(float, y)) {
    enum { STRETCH = 1024 };
    require(x_len + 1 == y_len + taps_len);
    for (size_t start = 0; start < y_len; start += STRETCH) {
        size_t len = y_len - start < STRETCH ? y_len - start : STRETCH;
        EACH(i, len) y[start + i] = 0;
        EACH(k, taps_len) EACH(i, len) y[start + i] += taps[k] * x[start + i + k];
    }
}

void matrix_product(size_t n, IN(float, a), IN(float, b), OUT(float, c)) {
    require(a_len == n * n && b_len == n * n && c_len == n * n);
    EACH(i, n) {
        EACH(j, n) c[i * n + j] = 0;
        EACH(p, n) EACH(j, n) c[i * n + j] += a[i * n + p] * b[p * n + j];
    }
}

void min_plus_product(size_t n, IN(float, a), IN(float, b), OUT(float, c)) {
    require(a_len == n * n && b_len == n * n && c_len == n * n);
    EACH(i, n) {
        EACH(j, n) c[i * n + j] = FLT_MAX;
        EACH(p, n) EACH(j, n) c[i * n + j] = fminf(c[i * n + j], a[i * n + p] + b[p * n + j]);
    }
}

void matrix_vector(IN(float, a), IN(float, x), OUT(float, y)) {
    require(a_len == y_len * x_len);
    EACH(i, y_len) {
        float sum = 0;
        EACH(j, x_len) sum += a[i * x_len + j] * x[j];
        y[i] = sum;
    }
}

void transpose(size_t n, IN(float, a), OUT(float, b)) {
    require(a_len == n * n && b_len == n * n);
    EACH(j, n) EACH(i, n) b[j * n + i] = a[i * n + j];
}
