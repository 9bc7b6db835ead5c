#define REAL_BITS 32
#define VECTOR_BITS 128
#include "runtime/lanes/probe_any_body.h"
