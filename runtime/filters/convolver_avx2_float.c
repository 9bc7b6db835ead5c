#define REAL_BITS 32
#define VECTOR_BITS 256
#define BODY "runtime/filters/convolver_body.h"
#include "runtime/lanes/for_x86.h"
