#define REAL_BITS 64
#include "runtime/lanes/for_avx2.h"
