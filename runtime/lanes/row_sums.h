/* runtime/lanes/row_sums.h: summing ROW_WIDTH places of each lane's stencil along y and z.
 *
 * A row of a stencil is a vector as it lies in memory, and dealing it to the lanes takes many
 * shuffles. So each lane sums its own rows first, and only the sums are dealt. This file is
 * included once for each width, and defines sum_rows_WIDTH. */
#define WITH_WIDTH(name) JOIN(name, ROW_WIDTH)
#define Row WITH_WIDTH(Row)
#define ROW_OF(T) __attribute__((vector_size(ROW_WIDTH * sizeof(T)))) T

typedef ROW_OF(real) Row;

INLINE Row WITH_WIDTH(load_row)(const char *at, SampleType type)
{
    ROW_OF(int32_t) words;
    switch (type) {
    case SAMPLE_U8: WIDEN(words, "vpmovzxbd", UNALIGNED(ROW_OF(uint8_t), at)); break;
    case SAMPLE_I16: WIDEN(words, "vpmovsxwd", UNALIGNED(ROW_OF(int16_t), at)); break;
    case SAMPLE_U16: WIDEN(words, "vpmovzxwd", UNALIGNED(ROW_OF(uint16_t), at)); break;
    case SAMPLE_F32: return CONVERT(UNALIGNED(ROW_OF(float), at), Row);
    default: return CONVERT(UNALIGNED(ROW_OF(double), at), Row);
    }
    return CONVERT(words, Row);
}

INLINE void WITH_WIDTH(sum_rows_as)(const RowSums *job, SampleType type, int taps, int orders)
{
    const char *base = job->rows->base;
    const ptrdiff_t stride_x = job->rows->stride[0], stride_y = job->rows->stride[1];
    const ptrdiff_t stride_z = job->rows->stride[2];
    const Indices *index = job->rows->index;
    vreal(*const out)[LANES] = job->sums;
    const Weights *along_y = job->along_y, *along_z = job->along_z;
    const int planes = job->planes;
    FOR_LANES (lane, job->rows->lanes) {
        const char *start = base + index[0][0][lane] * stride_x, *row[MAX_TAPS];
        Row weights[ORDERS_AT_ONCE][MAX_TAPS], totals[ORDERS_AT_ONCE][ORDERS_AT_ONCE];
        UNROLLED
        for (int y = 0; y < taps; y++) {
            row[y] = start + index[1][y][lane] * stride_y;
            UNROLLED
            for (int j = 0; j < orders; j++)
                weights[j][y] = along_y[j][y][lane] - (Row){0};
        }
        FOR_ORDERS(j, k, orders)
        totals[j][k] = -(Row){0}; /* adding to this changes no product */
        _Pragma("GCC unroll 1") for (int z = 0; z < planes; z++)
        {
            const ptrdiff_t plane = index[2][z][lane] * stride_z;
            Row sums[ORDERS_AT_ONCE];
            UNROLLED
            for (int y = 0; y < taps; y++) {
                const Row samples = WITH_WIDTH(load_row)(row[y] + plane, type);
                UNROLLED
                for (int j = 0; j < orders; j++) {
                    if (y == 0)
                        sums[j] = samples * weights[j][y];
                    else
                        ACCUMULATE(sums[j], weights[j][y], samples);
                }
            }
            FOR_ORDERS(j, k, orders)
            ACCUMULATE(totals[j][k], sums[j], along_z[k][z][lane] - (Row){0});
        }
        FOR_ORDERS(j, k, orders)
        STORE_UNALIGNED(&out[pair_number(j, k)][lane], totals[j][k]);
    }
}

INLINE void WITH_WIDTH(sum_rows_of)(const RowSums *job, SampleType type)
{
#define FOR_TAPS(taps)                                                \
    case taps:                                                        \
        if (job->orders == 1)                                         \
            WITH_WIDTH(sum_rows_as)(job, type, taps, 1);              \
        else if (job->orders == 2)                                    \
            WITH_WIDTH(sum_rows_as)(job, type, taps, 2);              \
        else                                                          \
            WITH_WIDTH(sum_rows_as)(job, type, taps, ORDERS_AT_ONCE); \
        break
    switch (job->taps) {
        FOR_TAPS(2);
        FOR_TAPS(4);
        FOR_TAPS(MAX_TAPS);
    default: WITH_WIDTH(sum_rows_as)(job, type, 1, 1);
    }
}

OUT_OF_LINE void WITH_WIDTH(sum_rows_)(const RowSums *job)
{
    switch (job->rows->type) {
    case SAMPLE_U8: WITH_WIDTH(sum_rows_of)(job, SAMPLE_U8); break;
    case SAMPLE_I16: WITH_WIDTH(sum_rows_of)(job, SAMPLE_I16); break;
    case SAMPLE_U16: WITH_WIDTH(sum_rows_of)(job, SAMPLE_U16); break;
    case SAMPLE_F32: WITH_WIDTH(sum_rows_of)(job, SAMPLE_F32); break;
    default: WITH_WIDTH(sum_rows_of)(job, SAMPLE_F64);
    }
}

#undef ROW_WIDTH
