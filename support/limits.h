/* support/limits.h: how large a program may be. docs/language.md lists these for users. */
#ifndef SUPPORT_LIMITS_H
#define SUPPORT_LIMITS_H

enum {
    LIMIT_SOURCE_BYTES = 4 << 20,
    LIMIT_MODULES = 256,
    LIMIT_NESTING = 1000,    /* depth of the syntax tree, so that passes may recurse over it */
    LIMIT_CALL_DEPTH = 2000, /* the same, counting the functions and fields that it uses */
    LIMIT_RANK = 8,          /* axes of a tensor */
    LIMIT_WIDTH = 4096,      /* numbers in one tensor or fixed sequence */
    LIMIT_DERIVATIVES = 8,   /* derivatives taken one of another */
    LIMIT_ITERATORS = 15,    /* of the creation clause: each is an axis of an output file */
    LIMIT_OVERLOADS = 64,    /* functions of one name */
    LIMIT_MESSAGES = 50,     /* errors, or warnings, printed in one run */
};

#endif
