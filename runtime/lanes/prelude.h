/* runtime/lanes/prelude.h: all that a generated program includes. */
#ifndef RUNTIME_LANES_PRELUDE_H
#define RUNTIME_LANES_PRELUDE_H

#include "runtime/lanes/columns.h"
#include "runtime/lanes/maths.h"
#include "runtime/lanes/patches.h"
#include "runtime/lanes/stages.h"
#include "runtime/lanes/voxels.h"

extern const RtConvolver FOR_THIS_CPU(rt_convolver);

/* Where this program finds dcm2niix, if the compiler was told. See runtime/formats/dicom.c. */
#if defined(DCM2NIIX) && !defined(LATER_PART)
const char *rt_dcm2niix = DCM2NIIX;
#endif

#endif
