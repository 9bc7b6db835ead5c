/* frontend/hints.c: messages about names and types that guess at the cure. */
#include "frontend/checker.h"
#include "frontend/overloads.h"
#include "frontend/spelling.h"

static void consider_imported(const Checker *k, Correction *nearest, bool functions)
{
    FOR_EACH (module, k->module->imports)
        FOR_EACH (s, module->syntax->parts)
            if (declared_name(s) && (s->kind == SYN_FUNCTION) == functions)
                correction_consider(nearest, declared_name(s)->text);
}

static void consider_functions(const Checker *k, Correction *nearest)
{
    FOR_EACH (b, k->visible)
        if (b->variable->type->kind == TYPE_FIELD)
            correction_consider(nearest, b->variable->name);
    FOR_EACH (s, k->module->syntax->parts)
        if (s->kind == SYN_FUNCTION && find_function(k, part(s, 1)->text))
            correction_consider(nearest, part(s, 1)->text);
    consider_imported(k, nearest, true);
    for (int i = 0; i < builtin_count; i++)
        if (k->program->revision || !(builtin_info[i].flags & RECENT))
            correction_consider(nearest, builtin_info[i].name);
    for (int i = 0; reduction_name(i); i++)
        correction_consider(nearest, reduction_name(i));
}

static const char *nearest_name(const Checker *k, const char *typed, NameUse use)
{
    static const char *const types[] = {"bool", "int", "real", "string", "vec2", "vec3", "vec4"};
    Correction nearest = correction_start(typed);
    switch (use) {
    case NAME_OF_VARIABLE:
        FOR_EACH (b, k->visible)
            correction_consider(&nearest, b->variable->name);
        consider_imported(k, &nearest, false);
        for (int i = 0; builtin_value_name(i); i++)
            correction_consider(&nearest, builtin_value_name(i));
        correction_consider(&nearest, k->program->revision ? "nearest" : NULL);
        break;
    case NAME_OF_FUNCTION: consider_functions(k, &nearest); break;
    case NAME_OF_TYPE:
        correction_consider(&nearest, k->strand_type ? k->strand_type->name : NULL);
        for (size_t i = 0; i < sizeof types / sizeof *types; i++)
            correction_consider(&nearest, types[i]);
        break;
    case NAME_OF_MEMBER:
        FOR_EACH (v, k->program->strand.state)
            correction_consider(&nearest, v->name);
        break;
    }
    return nearest.best;
}

/* Points at a declaration of the name that cannot be seen from here. False if there is none. */
static bool note_hidden_declaration(Checker *k, const Syntax *name, NameUse use)
{
    FOR_EACH (s, k->module->syntax->parts) {
        if (declared_name(s) && use != NAME_OF_MEMBER && s->at.start > name->at.start &&
            is_word(part(s, 1), name->text)) {
            diag_note(k->c, part(s, 1)->at, "it is declared later; move the declaration up");
            return true;
        }
    }
    for (int i = k->all.count - 1; i >= 0; i--) {
        const Variable *v = k->all.items[i]->variable;
        if (strcmp(v->name, name->text) != 0 || source_at(k->c, v->at.start) != k->module->source ||
            (use == NAME_OF_MEMBER && v->kind != VAR_STRAND_PARAM))
            continue;
        diag_note(k->c, v->at, "%s",
                  use == NAME_OF_MEMBER
                      ? "others cannot see a parameter; copy it to a state variable"
                      : "it is declared here, in a scope that has ended");
        return true;
    }
    return false;
}

/* Names a module that has the name. False if none is known to. */
static bool note_missing_import(Checker *k, const Syntax *name)
{
    const Module *module = module_defining(k, name->text);
    if (module) {
        diag_note(k->c, name->at,
                  "it is in %s; a file sees only the modules that it imports itself",
                  module->source->path);
        return true;
    }
    const char *stem = k->program->revision ? library_module_with(k->c, name->text) : NULL;
    if (stem)
        diag_note(k->c, name->at, "it is in the library: add `import %s;` at the top", stem);
    return stem != NULL;
}

static const char *misuse_hint(const Checker *k, const char *name, NameUse use)
{
    const char *strand = k->program->strand.name;
    if (use == NAME_OF_MEMBER)
        return NULL;
    if (use == NAME_OF_FUNCTION && k->callee && strcmp(name, k->callee->function->name) == 0)
        return "a function cannot call itself; use a loop";
    if (use == NAME_OF_VARIABLE && k->declaring && is_word(k->declaring, name))
        return "a variable cannot be used in its own declaration";
    if (use == NAME_OF_VARIABLE && find_function(k, name))
        return "it is a function, so it needs arguments in parentheses: `f(x)` or `grad(f)(x)`";
    if (use == NAME_OF_FUNCTION ? builtin_find(name) != NO_BUILTIN
                                : !strcmp(name, "nearest") && !k->program->revision)
        return arena_format(k->arena, "`%s` belongs to version 2.1: " NEEDS_RECENT, name);
    if (strand && strcmp(name, strand) == 0)
        return use == NAME_OF_TYPE
                   ? "state cannot refer to strands; only methods can"
                   : "this is the strand's name; its sets are `.all`, `.active` and `.stable`";
    return foreign_word_hint(name, k->program->version);
}

static void note_guess(Checker *k, const Syntax *name, NameUse use)
{
    const char *word = name->text, *nearest = nearest_name(k, word, use);
    const char *foreign = use == NAME_OF_FUNCTION ? foreign_function_hint(k->arena, word) : NULL;
    const Binding *after_delta =
        strncmp(word, "Δ", strlen("Δ")) == 0 ? find_variable(k, word + strlen("Δ")) : NULL;
    if (after_delta && after_delta->variable->type->kind == TYPE_FIELD)
        diag_note(k->c, name->at, "the Laplacian is written `∇•∇%s`", after_delta->name);
    else if (foreign)
        diag_note(k->c, name->at, "%s", foreign);
    else if (nearest)
        diag_note(k->c, name->at, "did you mean `%s`?", nearest);
    else if (k->place == IN_CREATION && k->scope == 0)
        diag_note(k->c, name->at, "one iterator cannot use another's variable");
}

void report_unknown(Checker *k, const Syntax *name, NameUse use)
{
    static const char *const nouns[] = {"variable", "function", "type", "state variable"};
    void **reported = table_place(k->arena, &k->unknown, name->text, strlen(name->text));
    if (*reported)
        return;
    *reported = k;
    diag_error(k->c, name->at, "unknown-name", "there is no %s `%s`%s", nouns[use], name->text,
               use == NAME_OF_MEMBER ? " in the strand" : " here");
    if (k->c->muted)
        return;
    const char *hint = misuse_hint(k, name->text, use);
    if (hint) {
        diag_note(k->c, name->at, "%s", hint);
    } else if (use == NAME_OF_TYPE || !(note_hidden_declaration(k, name, use) ||
                                        (use != NAME_OF_MEMBER && note_missing_import(k, name)))) {
        note_guess(k, name, use);
    }
}

static bool is_numeric(const Type *t)
{
    return t->kind == TYPE_INT || t->kind == TYPE_TENSOR || t->kind == TYPE_FIELD;
}

static const char *mismatch_hint(const Type *given, const Type *wanted)
{
    if (wanted->kind == TYPE_INT && type_is_real(given))
        return "a real never becomes an int by itself; `int(x)` rounds toward zero";
    if (wanted->kind == TYPE_BOOL && (given->kind == TYPE_INT || type_is_real(given)))
        return "compare it with something, as in `x != 0`";
    if (wanted->kind == TYPE_FIELD && given->kind == TYPE_FIELD && wanted->dim == given->dim &&
        shape_equal(wanted->shape, given->shape))
        return "declare a lower continuity, or use a smoother kernel: tent is #0, ctmr #1, bspln3 "
               "#2, bspln5 and c4hexic #4";
    if (wanted->kind == TYPE_FIELD && given->kind == TYPE_IMAGE)
        return "convolve the image with a kernel to make a field: `bspln3 ⊛ img`";
    if (wanted->kind == TYPE_IMAGE && given->kind == TYPE_FIELD)
        return "in version 2.1, `sample(F, img)` makes an image of a field, on img's grid";
    if (wanted->kind == TYPE_IMAGE && given->kind == TYPE_DYNAMIC)
        return "in version 2.1, `sample { e | p in img }` makes an image of a comprehension";
    if (wanted->kind == TYPE_TENSOR && given->kind == TYPE_FIELD)
        return "probe the field at a position: `F(p)`";
    if (wanted->kind == TYPE_TENSOR && given->kind == TYPE_FIXED)
        return "braces make a sequence; a tensor is written in square brackets, `[x, y]`";
    if (wanted->element && given->kind == TYPE_TENSOR && given->shape.rank > 0)
        return "square brackets make a tensor; a sequence is written in braces, `{x, y}`";
    if (wanted->kind == TYPE_TENSOR && is_numeric(given) && given->shape.rank == 0)
        return "a scalar is never spread over a tensor; write each component, or `zeros[...]`";
    if (wanted->kind == TYPE_DYNAMIC && given->kind == TYPE_DYNAMIC &&
        type_coerces(given->element, wanted->element))
        return "convert the elements with a comprehension: `{ real(i) | i in s }`";
    return NULL;
}

void report_mismatch(Checker *k, const Expr *e, const Type *wanted, const char *what)
{
    diag_error(k->c, e->at, "type", "%s must be %s, but this is %s", what, spell(k, wanted),
               spell(k, e->type));
    const char *hint = mismatch_hint(e->type, wanted);
    if (hint)
        diag_note(k->c, e->at, "%s", hint);
}

/* What each operator or function takes, where the types in the message may not make it plain. */
static const char *usage(Builtin builtin)
{
    switch (builtin) {
    case BUILTIN_ADD:
    case BUILTIN_SUBTRACT:
        return "both sides must have one shape; a scalar is never spread over a tensor";
    case BUILTIN_MULTIPLY:
        return "`*` scales by a scalar; use `•` for a dot or matrix product, or `modulate` to "
               "multiply components";
    case BUILTIN_DIVIDE: return "the divisor must be a scalar";
    case BUILTIN_REMAINDER: return "`%` is for ints; for reals use `fmod(x, y)`";
    case BUILTIN_POWER: return "the base must be a scalar, and a field's exponent an int";
    case BUILTIN_ABS: return "the length of a vector is `|v|`";
    case BUILTIN_EQUAL:
    case BUILTIN_NOT_EQUAL: return "only scalars are compared; for vectors, test `|a - b|`";
    case BUILTIN_DOT:
        return "the last axis on the left must match the first on the right; scalars use `*`";
    case BUILTIN_DOUBLE_DOT:
        return "the last two axes on the left must match the first two on the right";
    case BUILTIN_CROSS: return "it takes two vec2 or two vec3; scalars use `*`";
    case BUILTIN_DET:
    case BUILTIN_INV:
        return "it takes a 2×2 or 3×3 matrix or field; and with `#version 2.1`, any square matrix";
    case BUILTIN_SOLVE: return "it is `solve(A, b)`, for a square A and a b with as many rows";
    case BUILTIN_EVALS:
    case BUILTIN_EVECS: return "it takes a 2×2 or 3×3 matrix";
    case BUILTIN_CLAMP: return "it is `clamp(low, high, x)`, or `clamp(image)`";
    case BUILTIN_LERP:
    case BUILTIN_CLERP: return "it takes `(a, b, t)` or `(a, b, x0, x, x1)`";
    case BUILTIN_RANGE: return "a range runs between two ints";
    case BUILTIN_PREPEND: return "`@` joins a sequence with an element, or with another sequence";
    case BUILTIN_LENGTH: return "it counts a sequence's elements; the length of a vector is `|v|`";
    case BUILTIN_SIZE: return "it takes an image; a sequence has a `length`";
    case BUILTIN_SORT:
    case BUILTIN_MEDIAN: return "it takes a sequence of ints or reals";
    case BUILTIN_HISTOGRAM:
        return "it is `histogram(n, bins)` or `histogram(n, bins, weights)`, with an int for each "
               "bin and a real for each weight; `int(x)` and `real(i)` convert";
    case BUILTIN_POSITION: return "it takes an image, and an int for each of its axes";
    case BUILTIN_GRID:
        return "it is `grid(sizes, origin, axes)`: `grid({64, 64}, [0, 0], identity[2])`";
    case BUILTIN_SAMPLE: return "it is `sample(field, image)`, or `sample { e | p in image }`";
    case BUILTIN_BLUR: return "it is `blur(image, σ)`, with a real σ in world units";
    case BUILTIN_PREFILTER: return "it is `prefilter(image, kernel)`";
    case BUILTIN_CONVOLVE: return "it takes an image and a kernel";
    case BUILTIN_COMPOSE: return "the right field's values must be positions in the left field";
    case BUILTIN_GRADIENT: return "`∇` is for scalar fields; use `∇⊗` for a vector or tensor field";
    case BUILTIN_JACOBIAN:
        return "`∇⊗` is for vector and tensor fields; use `∇` for a scalar field";
    case BUILTIN_DIVERGENCE: return "the field's last axis must be as long as its dimension";
    case BUILTIN_CURL: return "it takes a field(2)[2] or a field(3)[3]";
    case BUILTIN_INSIDE: return "it is `inside(position, field)`";
    case BUILTIN_SPHERE:
        return "it is `sphere(radius)`, or `sphere(centre, radius)` with a centre like `pos`";
    default: return NULL;
    }
}

static const char *overload_hint(const Checker *k, Builtin builtin, Exprs args)
{
    int dim = 0;
    bool numeric = true;
    FOR_EACH (arg, args) {
        const Type *t = arg->type;
        if (t->kind == TYPE_IMAGE && builtin < BUILTIN_SIZE && builtin != BUILTIN_CLAMP)
            return k->program->revision
                       ? "take its samples one by one: `sample { 2*img[i, j] | (i, j) in img }`"
                       : "make the image a field first, by convolving it with a kernel: `bspln3 ⊛ "
                         "img`";
        if (t->kind == TYPE_FIELD && dim && t->dim != dim && builtin != BUILTIN_COMPOSE)
            return "the fields differ in their dimension";
        dim = t->kind == TYPE_FIELD ? t->dim : dim;
        numeric &= is_numeric(t);
    }
    if (!dim && builtin >= BUILTIN_GRADIENT && builtin <= BUILTIN_CURL)
        return "only a field has derivatives: convolve an image first, and probe last, `∇F(p)`";
    if (dim && builtin >= BUILTIN_EVALS && builtin <= BUILTIN_CLERP)
        return "probe the field first; or define a field function, `field(3)[] G(p) = f(F(p));`";
    if (dim && builtin >= BUILTIN_LESS && builtin <= BUILTIN_NOT_EQUAL)
        return "probe the field at a position: `F(p)`";
    return numeric || builtin > BUILTIN_NOT_EQUAL ? usage(builtin) : NULL;
}

const char *spell_arguments(const Checker *k, Exprs args)
{
    const char *types = args.count ? "" : "no arguments";
    if (args.count > MAX_ARITY)
        types = arena_format(k->arena, "%d arguments", args.count);
    for (int i = 0; i < args.count && args.count <= MAX_ARITY; i++) {
        const char *separator = i + 1 == args.count ? " and " : ", ";
        types = arena_format(k->arena, "%s%s%s", types, i ? separator : "",
                             spell(k, args.items[i]->type));
    }
    return types;
}

void report_no_overload(Checker *k, const Syntax *name, Exprs args)
{
    diag_error(k->c, name->at, "operands", "`%s` cannot be applied to %s",
               is_word(name, "|") ? "|x|" : name->text, spell_arguments(k, args));
    const char *hint = overload_hint(k, (Builtin)builtin_find(name->text), args);
    if (hint)
        diag_note(k->c, name->at, "%s", hint);
}
