/* runtime/opencl/device/filter.cl: convolving an image along one axis.
 *
 * The image is `lines` lines of `length` samples, which are `step` apart. A work-group takes a square
 * of them, and holds in local memory the samples for so many taps at a time. Neighbouring work-items
 * go whichever way is nearer in memory. */

enum {
    TAPS_AT_ONCE = FILTER_SIDE + 1,
    PITCH = FILTER_SIDE + TAPS_AT_ONCE, /* odd, so that neither way has conflicts of banks */
    SUMS = FILTER_SIDE * FILTER_SIDE / GROUP_SIZE,
};

/* `numbers` are the 2 * radius + 1 weights, and then each component's fill. */
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
convolve(ulong count, ulong first_square, global real *restrict to, global const void *restrict from,
         ulong type, ulong lines, ulong length, ulong step, ulong components, ulong border,
         global const real *restrict numbers, ulong radius)
{
    local real window[FILTER_SIDE * PITCH];
    local ulong starts[FILTER_SIDE];
    const ulong square = first_square + get_group_id(0), taps = 2 * radius + 1;
    const ulong along = (length + FILTER_SIDE - 1) / FILTER_SIDE;
    const ulong first = square % along * FILTER_SIDE, first_line = square / along * FILTER_SIDE;
    const int me = get_local_id(0), my_lines = min(lines - first_line, (ulong)FILTER_SIDE);
    const bool across = step > 4;
    for (int line = me; line < my_lines; line += GROUP_SIZE)
        starts[line] = (first_line + line) / step * step * length + (first_line + line) % step;

    real sums[SUMS];
#pragma unroll
    for (int k = 0; k < SUMS; k++)
        sums[k] = -(real)0;
    for (ulong tap = 0; tap < taps; tap += TAPS_AT_ONCE) {
        const int now = min(taps - tap, (ulong)TAPS_AT_ONCE);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int n = me; n < 2 * FILTER_SIDE * FILTER_SIDE; n += GROUP_SIZE) {
            const int line = across ? n % FILTER_SIDE : n / (2 * FILTER_SIDE);
            const int x = across ? n / FILTER_SIDE : n % (2 * FILTER_SIDE);
            if (x >= FILTER_SIDE + now - 1)
                continue;
            const Offset i = border_index(first + tap + x - radius, border, length);
            window[line * PITCH + x] =
                line >= my_lines ? 0
                : i == BEYOND    ? numbers[taps + (first_line + line) % components]
                                 : any_sample(from, type, starts[line] + i * step);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int t = 0; t < now; t++) {
            const real weight = numbers[tap + t];
#pragma unroll
            for (int k = 0; k < SUMS; k++) {
                const int near = (me + k * GROUP_SIZE) % FILTER_SIDE;
                const int far = (me + k * GROUP_SIZE) / FILTER_SIDE;
                const int place = across ? near * PITCH + far : far * PITCH + near;
                sums[k] = real_fma(weight, window[place + t], sums[k]);
            }
        }
    }
#pragma unroll
    for (int k = 0; k < SUMS; k++) {
        const int near = (me + k * GROUP_SIZE) % FILTER_SIDE, far = (me + k * GROUP_SIZE) / FILTER_SIDE;
        const int line = across ? near : far, x = across ? far : near;
        if (line < my_lines && first + x < length)
            to[starts[line] + (first + x) * step] = sums[k];
    }
}
