#define REAL_BITS 64
#define VECTOR_BITS 256
#define BODY "runtime/lanes/probe_any_body.h"
#include "runtime/lanes/for_x86.h"
