/* driver/bundle.h: linking programs where a wheel has brought the libraries.
 *
 * Such a machine may have no development packages, so each library is named by its file. */
#ifndef DRIVER_BUNDLE_H
#define DRIVER_BUNDLE_H

#include "driver/tool.h"

/* Replaces each -lNAME in `link` with its file where one is needed, and lets the product find the
 * libraries of `folder` when it runs. False if an error was reported. */
bool bundle_link(Compiler *c, const char *folder, Words *link);

#endif
