#include "runtime/formats/format.h"

const Format *const formats[] = {
#define FORMAT(name) &name##_format,
#include "runtime/formats/table.def"
    NULL};
