/* driver/info.h: --info, which describes an image's file. */
#ifndef DRIVER_INFO_H
#define DRIVER_INFO_H

#include "support/compiler.h"

bool info_print(Compiler *c, const char *path);

#endif
