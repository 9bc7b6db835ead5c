/* codegen/library/interface.h: the table of a library's functions. */
#ifndef CODEGEN_LIBRARY_INTERFACE_H
#define CODEGEN_LIBRARY_INTERFACE_H

#include "codegen/library/library.h"
#include "runtime/base/program.h"

typedef enum { C_NAMED, C_WORLD, C_CONST, C_POINTER, C_ARRAY, C_CALLBACK } CKind;

typedef struct CType CType;

typedef struct {
    const char *name; /* NULL ends a list */
    const CType *type;
} CParam;

struct CType {
    CKind kind;
    const char *name;     /* of a C_NAMED type */
    const CType *of;      /* what is constant, pointed to, repeated or returned */
    int size;             /* of an array */
    const CParam *params; /* of a callback */
};

enum { MOST_PARAMS = 10 };

typedef struct {
    const char *name; /* without the prefix; NULL if there is no such function */
    const CType *result;
    CParam params[MOST_PARAMS + 1];
    const char *call; /* its whole body, as an expression */
} CFunction;

/* The types that both the fixed functions and the others use. */
extern const CType c_void, c_bool, c_size, c_chars, c_string, c_world;

typedef enum {
    GROUP_STANDARD,
    GROUP_PARALLEL, /* not on the sequential target */
    GROUP_EXTRA,    /* not in the Chicago compiler's API */
} Group;

/* A function that every program has. */
typedef struct {
    Group group;
    const char *entry, *role; /* its place under `runtime` in the JSON; NULL if it has none */
    CFunction function;
} FixedFunction;

/* The last has no name. Those with an entry come first, and those of one entry are adjacent. */
extern const FixedFunction fixed_functions[];

typedef struct {
    const RtInput *input;
    const char *description; /* the variable's name, without the prefix; or NULL */
    CFunction set, set_by_name, get, get_size;
} InputFunctions;

typedef struct {
    const RtOutput *output;
    bool is_global;
    CFunction get, snapshot;
} OutputFunctions;

struct Interface {
    Arena *arena;
    const Settings *settings;
    const char *prefix, *source_path;
    const char *target; /* the macro that names it */
    bool computes_file_names;
    LIST(InputFunctions) inputs;
    LIST(OutputFunctions) outputs;
};

#endif
