/* runtime/formats/teem.h: to and from the `Nrrd` arrays that a library's clients hold.
 * Everything is copied, and messages call the array `name`. */
#ifndef RUNTIME_FORMATS_TEEM_H
#define RUNTIME_FORMATS_TEEM_H

#include "runtime/formats/read.h"
#include "runtime/formats/write.h"

#include <teem/nrrd.h>

/* As image_read and sequence_read. */
RtImage *image_from_nrrd(const Nrrd *nrrd, const char *name, const RtType *type,
                         FileReport *report);
bool sequence_from_nrrd(const Nrrd *nrrd, const char *name, const RtType *type, SampleType item,
                        RtSequence *sequence, FileReport *report);

/* (Re)allocate `nrrd` and fill it. An array with no samples empties it. */
bool output_to_nrrd(const OutputArray *array, const char *name, Nrrd *nrrd, FileReport *report);

/* Gives the spatial axes of such a Nrrd the place of `grid`, which has their sizes. */
void place_nrrd(Nrrd *nrrd, const RtImage *grid);

#endif
