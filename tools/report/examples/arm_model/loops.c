// The `map` and `reduce` kernels of the test corpus, with no checks and no overlap. Those under
// STRICT are compiled without -ffast-math. It needs no headers, and so no C library for AArch64.

typedef __INT8_TYPE__ i8;
typedef __INT16_TYPE__ i16;
typedef __INT32_TYPE__ i32;
typedef __INT64_TYPE__ i64;
typedef __UINT8_TYPE__ u8;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;

#define EACH for (i64 i = 0; i < n; i++)

#ifdef STRICT

void store_where(i64 n, const float *flag, const float *x, float *restrict y) {
    EACH if (flag[i] > 0) y[i] = __builtin_sqrtf(x[i]);
}

float ordered_dot(i64 n, const float *x, const float *y) {
    float s = 0;
    EACH s += x[i] * y[i];
    return s;
}

#else

void saxpy(i64 n, float a, const float *x, float *restrict y) { EACH y[i] = a * x[i] + y[i]; }

void triad(i64 n, double s, const double *b, const double *c, double *restrict a) {
    EACH a[i] = b[i] + s * c[i];
}

void leaky_relu(i64 n, float slope, const float *x, float *restrict y) {
    EACH y[i] = x[i] > 0 ? x[i] : slope * x[i];
}

void polynomial(i64 n, const float *x, float *restrict y) {
    static const float c[8] = {0.0002f, 0.0014f, 0.0083f, 0.0417f, 0.1667f, 0.5f, 1, 1};
    EACH {
        float p = 0;
        for (int k = 0; k < 8; k++) p = p * x[i] + c[k];
        y[i] = p;
    }
}

void mix_audio(i64 n, const i16 *a, const i16 *b, i16 *restrict out) {
    EACH {
        i32 s = a[i] + b[i];
        out[i] = (i16)(s < -32768 ? -32768 : s > 32767 ? 32767 : s);
    }
}

void alpha_blend(i64 n, const u8 *top, const u8 *bottom, const u8 *alpha, u8 *restrict out) {
    EACH {
        u32 a = alpha[i];
        out[i] = (u8)((top[i] * a + bottom[i] * (255 - a) + 127) / 255);
    }
}

void quantize(i64 n, float scale, const float *x, i8 *restrict q) {
    EACH q[i] = (i8)__builtin_fminf(__builtin_fmaxf(__builtin_rintf(x[i] * scale), -128), 127);
}

void hash_mix(i64 n, const u32 *key, u32 *restrict out) {
    EACH {
        u32 h = ((key[i] | 0x00ff) ^ (key[i] | 0x0f0f) ^ (key[i] >> 15)) * 0x2c1b3c6d;
        out[i] = h ^ (h << 13 | h >> 19);
    }
}

void bucket_of(i64 n, u32 buckets, const u32 *hash, u32 *restrict out) {
    EACH out[i] = hash[i] % buckets;
}

float sum(i64 n, const float *x) {
    float s = 0;
    EACH s += x[i];
    return s;
}

double dot(i64 n, const double *x, const double *y) {
    double s = 0;
    EACH s += x[i] * y[i];
    return s;
}

void cosine_parts(i64 n, const float *x, const float *y, float *restrict parts) {
    float xy = 0, xx = 0, yy = 0;
    EACH {
        xy += x[i] * y[i];
        xx += x[i] * x[i];
        yy += y[i] * y[i];
    }
    parts[0] = xy, parts[1] = xx, parts[2] = yy;
}

void extremes(i64 n, const float *x, float *restrict ends) {
    float low = __FLT_MAX__, high = -__FLT_MAX__;
    EACH {
        low = __builtin_fminf(low, x[i]);
        high = __builtin_fmaxf(high, x[i]);
    }
    ends[0] = low, ends[1] = high;
}

i32 dot_i8(i64 n, const i8 *x, const i8 *y) {
    i32 s = 0;
    EACH s += x[i] * y[i];
    return s;
}

u64 abs_differences(i64 n, const u8 *x, const u8 *y) {
    u64 s = 0;
    EACH s += (u64)__builtin_abs(x[i] - y[i]);
    return s;
}

u32 hamming(i64 n, const u64 *x, const u64 *y) {
    u32 s = 0;
    EACH s += (u32)__builtin_popcountll(x[i] ^ y[i]);
    return s;
}

i64 count_byte(i64 n, u8 wanted, const u8 *text) {
    i64 count = 0;
    EACH count += text[i] == wanted;
    return count;
}

double revenue(i64 n, i32 from, i32 to, const i32 *day, const double *price, const double *cut) {
    double total = 0;
    EACH if (day[i] >= from && day[i] < to && cut[i] > 0.02) total += price[i] * cut[i];
    return total;
}

#endif
