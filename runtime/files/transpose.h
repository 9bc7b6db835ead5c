/* runtime/files/transpose.h: reordering samples where they lie. */
#ifndef RUNTIME_FILES_TRANSPOSE_H
#define RUNTIME_FILES_TRANSPOSE_H

#include <stdbool.h>
#include <stdint.h>

/* Transposes each of `count` matrices of items of `bytes`, which are stored row by row. It takes
 * time in proportion to them, and little other memory; false if that runs out. */
bool transpose_in_place(void *matrices, int64_t count, int64_t rows, int64_t columns,
                        int64_t bytes);

#endif
