#define REAL_BITS 32
#define VECTOR_BITS 512
#include "runtime/lanes/for_x86.h"
