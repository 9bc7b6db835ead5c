/* frontend/foreign.c: what to say of another version's syntax, and of other languages' words. */
#include "frontend/syntax.h"

#include "support/diag.h"

typedef struct {
    const char *word;
    int version; /* in which the word is foreign; 0 wherever it is a plain name */
    const char *hint;
} ForeignWord;

#define NEEDS_2 "start the file with `#version 2.0`"

static const ForeignWord foreign_words[] = {
    {"const", 1, "`const` belongs to version 2.0: " NEEDS_2},
    {"initialize", 1, "`initialize` blocks belong to version 2.0: " NEEDS_2},
    {"start", 1, "`start` blocks belong to version 2.0: " NEEDS_2},
    {"create_array", 1, "version 1.0 writes `initially [ ... ];`; or " NEEDS_2},
    {"create_collection", 1, "version 1.0 writes `initially { ... };`; or " NEEDS_2},
    {"load_image", 1, "version 1.0 writes `image(...)`; or " NEEDS_2},
    {"load_sequence", 1, "version 1.0 writes `load(...)`; or " NEEDS_2},
    {"mat2", 1, "version 1.0 writes `tensor[2,2]`; or " NEEDS_2},
    {"mat3", 1, "version 1.0 writes `tensor[3,3]`; or " NEEDS_2},
    {"mat4", 1, "version 1.0 writes `tensor[4,4]`; or " NEEDS_2},
    {"..", 1, "version 1.0 has ranges only in `initially`; for more, " NEEDS_2},
    {"global", 2, "`global` belongs to version 1.0; version 2.0 writes `update { ... }`"},
    {"initially", 2,
     "`initially` belongs to version 1.0; version 2.0 writes `create_array { ... }` or "
     "`create_collection { ... }`"},
    {"load", 2, "`load` belongs to version 1.0; version 2.0 has `load_image` and `load_sequence`"},
    {"for", 0, "a loop that counts is `foreach (int i in 0..n-1) { ... }`"},
    {"while", 0, "`while` belongs to version 2.1: " NEEDS_RECENT},
    {"break", 0, "`break` belongs to version 2.1: " NEEDS_RECENT},
    {"import", 0, "`import` belongs to version 2.1: " NEEDS_RECENT},
    {"void", 0, "there is no `void`: every function returns a value"},
    {"float", 0, "the floating-point type is `real`"},
    {"double", 0, "the floating-point type is `real`; the option --double makes it 64 bits"},
    {"and", 0, "\"and\" is written &&"},
    {"or", 0, "\"or\" is written ||"},
    {"not", 0, "\"not\" is written !"},
};

const char *foreign_word_hint(const char *word, int version)
{
    for (size_t i = 0; i < sizeof foreign_words / sizeof *foreign_words; i++) {
        const ForeignWord *w = &foreign_words[i];
        if ((w->version == 0 || w->version == version) && strcmp(w->word, word) == 0)
            return w->hint;
    }
    return NULL;
}

/* Functions of NumPy, C and GLSL. A guess from the spelling would offer `sqrt` for `sqr`. */
static const struct {
    const char *names, *hint;
} foreign_functions[] = {
    {" clip saturate ", "it is `clamp(low, high, x)`, with the value last"},
    {" mix interp ", "it is `lerp(a, b, t)`"},
    {" norm mag magnitude hypot distance ", "the length of a vector is `|v|`"},
    {" len count ", "a sequence has a `length`, and an image a `size`"},
    {" range arange ", "a range is written `0..n-1`"},
    {" sqr square ", "a power is written `x^2`"},
    {" fabs ", "it is `abs(x)`"},
    {" ln log1p ", "the natural logarithm is `log`"},
    {" exp2 exp10 expm1 ", "there are `exp(x)` and `b^x`"},
    {" arcsin arccos arctan arctan2 ", "these are `asin`, `acos`, `atan` and `atan2`"},
    {" asinh acosh atanh cot sec csc sinc sind cosd tand ",
     "it is not built in; define it with `function`"},
    {" mod rem ", "it is `a % b` for ints, and `fmod(x, y)` for reals"},
    {" fract frac ", "write `x - floor(x)`"},
    {" rint ", "it is `round(x)`, or `int(round(x))` for an int"},
    {" isinf ", "write `|x| == inf`"},
    {" rand randn ", "`random(seed, n)` is uniform in [0, 1)"},
    {" any ", "it is `exists`"},
    {" eig eigh eigvals eigvalsh ", "there are `evals(m)` and `evecs(m)`"},
    {" inverse ", "it is `inv(m)`"},
    {" laplacian laplace ", "write `∇•∇F`"},
    {" hessian ", "write `∇⊗∇F`"},
    {" gaussian gaussian_filter ", "in version 2.1 it is `blur(img, σ)`"},
};

const char *foreign_function_hint(Arena *a, const char *name)
{
    const char *word = arena_format(a, " %s ", name);
    for (size_t i = 0; i < sizeof foreign_functions / sizeof *foreign_functions; i++)
        if (strstr(foreign_functions[i].names, word))
            return foreign_functions[i].hint;
    return NULL;
}

void report_wrong_version(Compiler *c, Span at, int version, const char *what, const char *instead)
{
    const char *actual = version == 1 ? "2" : "1.0";
    diag_error(c, at, "version", "%s belongs to version %d.0, but this program is version %s", what,
               version, actual);
    if (instead)
        diag_note(c, at, "version %s writes %s%s", actual, instead,
                  version == 2 ? "; or " NEEDS_2 : "");
    else if (version == 2)
        diag_note(c, at, NEEDS_2);
}

void report_too_recent(Compiler *c, Span at, const char *what)
{
    diag_error(c, at, "version", "%s belongs to version 2.1", what);
    diag_note(c, at, NEEDS_RECENT);
}
