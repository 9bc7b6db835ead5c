/* driver/products.h: the files that a build makes. Each function reports its own failure. */
#ifndef DRIVER_PRODUCTS_H
#define DRIVER_PRODUCTS_H

#include "driver/files.h"
#include "support/compiler.h"

/* Say now, rather than after the build, if `path` will not do. */
bool check_destination(Compiler *c, const char *path);

/* Take in what the C compiler made, and close the descriptor. That is -1 if `open` just failed. */
bool read_product(Compiler *c, int descriptor, Bytes *content);

/* Write one of the files that the user asked for. */
bool write_product(Compiler *c, const char *path, Bytes content, mode_t mode);

#endif
