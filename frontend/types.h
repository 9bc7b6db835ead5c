/* frontend/types.h: the types of Diderot. A Type never changes; compare them with type_equal. */
#ifndef FRONTEND_TYPES_H
#define FRONTEND_TYPES_H

#include "support/arena.h"
#include "support/limits.h"

#include <stdbool.h>

typedef enum {
    TYPE_ERROR, /* fits anywhere, so one mistake gives one message; never in a checked program */
    TYPE_BOOL,
    TYPE_INT,
    TYPE_STRING,
    TYPE_TENSOR,  /* `real` is the tensor of rank 0 */
    TYPE_FIXED,   /* E[n] */
    TYPE_DYNAMIC, /* E[]; E holds no dynamic sequence */
    TYPE_IMAGE,
    TYPE_KERNEL,
    TYPE_FIELD,
    TYPE_STRAND,
} TypeKind;

/* The continuity of a field that may be differentiated any number of times. */
enum { CONTINUITY_ANY = 1 << 30 };

/* Each size is at least 2. Components are numbered with the last index fastest. */
typedef struct {
    int rank;
    int sizes[LIMIT_RANK];
} Shape;

typedef struct Type Type;
struct Type {
    TypeKind kind;
    Shape shape;    /* of a tensor, an image's samples or a field's range */
    int dim;        /* of an image's or a field's domain: 1 to 3 */
    int continuity; /* of a kernel or a field */
    int leeway; /* how much smoother older compilers take the field to be; equality ignores it */
    const Type *element;   /* of a sequence: a value type, or strands */
    int length;            /* of a fixed sequence; may be 0 */
    const char *name;      /* of the strand type */
    const char *size_name; /* an image input's open constant, which is `size_value` in its shape; */
    int size_value;        /* or NULL. Equality ignores them */
};

extern const Type type_error, type_bool, type_int, type_real, type_string;

const Type *type_tensor(Arena *a, Shape shape);
const Type *type_fixed(Arena *a, const Type *element, int length);
const Type *type_dynamic(Arena *a, const Type *element);
const Type *type_image(Arena *a, int dim, Shape shape);
const Type *type_kernel(Arena *a, int continuity);
const Type *type_field(Arena *a, int continuity, int dim, Shape shape);

bool shape_equal(Shape a, Shape b);
bool type_equal(const Type *a, const Type *b);

/* Axes `from` up to, but not including, `to`. */
Shape shape_slice(Shape shape, int from, int to);

/* The axes of one and then those of the other, which must be at most LIMIT_RANK in all. */
Shape shape_append(Shape first, Shape second);

/* The shape of a position: a scalar in one dimension, else a vector. */
Shape shape_of_space(int dim);

/* The number of components: 1 for a scalar. */
int shape_count(Shape shape);

/* How many machine values it is: tensors and fixed sequences are several, all else is one. */
int type_width(const Type *t);

/* What is left when every level of sequence is taken off. */
const Type *type_innermost(const Type *t);

/* A bool, int, string or tensor, or a sequence of such values. */
bool type_is_value(const Type *t);

/* An image, a kernel or a field. */
bool type_is_abstract(const Type *t);

bool type_is_real(const Type *t);

/* A dynamic sequence, or fixed sequences of them. */
bool type_holds_dynamic(const Type *t);

/* The type of `{}`, or of a sequence of them. Its elements have `type_error` until it is coerced to
 * some other type, or else settled, which makes them ints. */
bool type_is_unsettled(const Type *t);
const Type *type_settled(Arena *a, const Type *t);

/* Whether `from` is `to`, or is converted to it silently. */
bool type_coerces(const Type *from, const Type *to);

/* The one of the two that the other coerces to; a dynamic sequence, for `{}` and a fixed one; or
 * NULL. */
const Type *type_common(Arena *a, const Type *first, const Type *second);

/* As that version of the language (1 or 2) writes it: "vec3", "real{}", "field#1(2)[]". */
const char *type_spelling(Arena *a, const Type *t, int version);

#endif
