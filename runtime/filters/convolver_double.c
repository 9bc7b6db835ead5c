#define REAL_BITS 64
#define VECTOR_BITS 128
#include "runtime/filters/convolver_body.h"
