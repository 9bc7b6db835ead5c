#define REAL_BITS 32
#include "runtime/lanes/for_avx2.h"
