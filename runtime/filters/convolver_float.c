#define REAL_BITS 32
#define VECTOR_BITS 128
#include "runtime/filters/convolver_body.h"
