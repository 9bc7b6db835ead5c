/* runtime/lanes/row_sums.h: summing ROW_WIDTH places of each lane's stencil along y and z.
 *
 * rows.h includes this once for each width, and it defines sum_rows_WIDTH. */
#define WITH_WIDTH(name) JOIN(name, ROW_WIDTH)
#define Row WITH_WIDTH(Row)
#define ROW_OF(T) __attribute__((vector_size(ROW_WIDTH * sizeof(T)))) T

typedef ROW_OF(real) Row;

INLINE Row WITH_WIDTH(load_row)(const char *at, SampleType type)
{
    ROW_OF(int32_t) words;
    Row reals;
    switch (type) {
    case SAMPLE_U8: WIDEN(words, "vpmovzxbd", "m", UNALIGNED(ROW_OF(uint8_t), at)); break;
    case SAMPLE_I16: WIDEN(words, "vpmovsxwd", "m", UNALIGNED(ROW_OF(int16_t), at)); break;
    case SAMPLE_U16: WIDEN(words, "vpmovzxwd", "m", UNALIGNED(ROW_OF(uint16_t), at)); break;
    case SAMPLE_F32:
        if (REAL_BITS == 32)
            return UNALIGNED(Row, at);
        WIDEN(reals, "vcvtps2pd", "v", UNALIGNED(ROW_OF(float), at));
        return reals;
    default: return CONVERT(UNALIGNED(ROW_OF(double), at), Row);
    }
    if (REAL_BITS == 32)
        return CONVERT(words, Row);
    WIDEN(reals, "vcvtdq2pd", "v", words);
    return reals;
}

INLINE void WITH_WIDTH(store_pieces)(Piece *to, Row sums)
{
    const union {
        Row all;
        Piece piece[ROW_WIDTH / PIECE];
    } row = {sums};
    UNROLLED
    for (size_t k = 0; k < ROW_WIDTH / PIECE; k++)
        to[k * LANES] = row.piece[k];
}

/* `first` is the lane's weight for the first tap, with no derivative. */
INLINE Row WITH_WIDTH(weight_)(const real *first, int order, int tap)
{
    return first[(order * MAX_DIM * MAX_TAPS + tap) * LANES] - (Row){0};
}

INLINE void WITH_WIDTH(add_plane)(Row *totals, const char *plane, const ptrdiff_t *down,
                                  Row (*along_y)[MAX_TAPS], const real *along_z, RowForm form)
{
    Row sums[ORDERS_AT_ONCE];
    FOR_FEW (y, form.taps) {
        const Row samples = WITH_WIDTH(load_row)(plane + down[y], form.type);
        FOR_FEW (j, form.orders) {
            if (y == 0)
                MULTIPLY(sums[j], along_y[j][y], samples);
            else
                ACCUMULATE(sums[j], along_y[j][y], samples);
        }
    }
    FOR_ORDERS (j, k, form.orders)
        ACCUMULATE(totals[pair_number(j, k)], sums[j], WITH_WIDTH(weight_)(along_z, k, 0));
}

INLINE void WITH_WIDTH(sum_lane)(const RowSums *job, const Rows *rows, Places places, size_t lane,
                                 RowForm form)
{
    const size_t own = rows->alike ? 0 : lane;
    const real *weights = opaque((const real *)&job->along_y[0][1] + lane);
    Row along_y[ORDERS_AT_ONCE][MAX_TAPS];
    ptrdiff_t down[MAX_TAPS];
    FOR_FEW (y, form.taps) {
        down[y] = rows->down[y][own];
        FOR_FEW (j, form.orders)
            along_y[j][y] = WITH_WIDTH(weight_)(weights, j, y);
    }
    const ptrdiff_t bytes = sample_bytes(form.type);
    const char *start = rows->samples + rows->start[lane] + places.first * bytes;
    Piece *to = piece_of_lane(&job->sums[0][places.to], lane);
    int left = places.count;
    do {
        Row totals[PAIRS_AT_ONCE];
        FOR_FEW (pair, pair_number(form.orders, 0))
            totals[pair] = -(Row){0}; /* adding to this changes no product */
        const real *along_z = (const real *)&job->along_z[0][2] + lane;
        const ptrdiff_t *deep = (const ptrdiff_t *)rows->deep + own;
        for (ptrdiff_t z = 0; z < job->planes * LANES; z += LANES)
            WITH_WIDTH(add_plane)
        (totals, opaque(start + deep[z]), down, along_y, along_z + z, form);
        FOR_FEW (pair, pair_number(form.orders, 0))
            WITH_WIDTH(store_pieces)(to + pair * PIECES_TO_A_PAIR, totals[pair]);
        start += ROW_WIDTH * bytes;
        to += ROW_WIDTH * LANES / PIECE;
    } while (ROW_WIDTH == LANES && (left -= ROW_WIDTH) > 0);
}

INLINE void WITH_WIDTH(sum_rows_as)(RowSums job, const Rows *rows, Places places, RowForm form)
{
    FOR_LANES (lane, rows->lanes)
        WITH_WIDTH(sum_lane)(&job, rows, places, lane, form);
}

INLINE void WITH_WIDTH(sum_rows_of)(const RowSums *job, const Rows *rows, Places places,
                                    SampleType type)
{
#define SUM_ROWS(taps, orders) \
    WITH_WIDTH(sum_rows_as)(*job, rows, places, (RowForm){type, taps, orders})
#define WITH_TAPS(taps)                     \
    (job->orders == 1   ? SUM_ROWS(taps, 1) \
     : job->orders == 2 ? SUM_ROWS(taps, 2) \
                        : SUM_ROWS(taps, ORDERS_AT_ONCE))
    switch (job->taps) {
    case 1: SUM_ROWS(1, 1); break;
    case 2: WITH_TAPS(2); break;
    case 4: WITH_TAPS(4); break;
    default: WITH_TAPS(MAX_TAPS);
    }
}

OUT_OF_LINE void WITH_WIDTH(sum_rows_)(const RowSums *job, const Rows *rows, Places places)
{
    switch (rows->type) {
    case SAMPLE_U8: WITH_WIDTH(sum_rows_of)(job, rows, places, SAMPLE_U8); break;
    case SAMPLE_I16: WITH_WIDTH(sum_rows_of)(job, rows, places, SAMPLE_I16); break;
    case SAMPLE_U16: WITH_WIDTH(sum_rows_of)(job, rows, places, SAMPLE_U16); break;
    case SAMPLE_F32: WITH_WIDTH(sum_rows_of)(job, rows, places, SAMPLE_F32); break;
    default: WITH_WIDTH(sum_rows_of)(job, rows, places, SAMPLE_F64);
    }
}

#undef ROW_WIDTH
