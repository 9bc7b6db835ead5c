/* frontend/sizes.c: `const int N;` takes its value from the file of an image input that has N in
 * its shape. Other declarations may use N before that input, so we look ahead to it. */
#include "frontend/checker.h"
#include "runtime/formats/read.h"

static Expr *size_literal(Checker *k, const Syntax *name, int value)
{
    Expr *e = expr_new(k, EXPR_INT, name->at, &type_int);
    e->integer = value;
    return e;
}

static const Syntax *shape_of(const Syntax *s)
{
    bool is_image = s->kind == SYN_INPUT && part(s, 0)->kind == SYN_IMAGE_TYPE;
    return is_image ? part(part(s, 0), 1) : NULL;
}

static bool has_size(const Syntax *s, const Syntax *name)
{
    const Syntax *shape = shape_of(s);
    for (int i = 0; shape && i < shape->parts.count; i++)
        if (is_word(part(shape, i), name->text))
            return true;
    return false;
}

/* The product of the other sizes; or BAD_NUMBER, if they are not all known yet. */
static int other_sizes(Checker *k, const Syntax *shape, const Syntax *name)
{
    int product = 1, unknown = 0;
    FOR_EACH (size, shape->parts) {
        if (size->kind == SYN_WORD &&
            (is_word(size, name->text) || !find_variable(k, size->text))) {
            unknown++;
            continue;
        }
        int known = check_axis(k, size);
        if (known == BAD_NUMBER || product * known > LIMIT_WIDTH)
            return BAD_NUMBER;
        product *= known;
    }
    return unknown == 1 ? product : BAD_NUMBER;
}

static const char *given_file(Checker *k, const char *input)
{
    const char *path = fixed_text(k, input, true);
    FOR_EACH (expected, k->c->settings.expected)
        if (!path && strcmp(expected.name, input) == 0)
            path = expected.value;
    return path;
}

static const char *default_file(Checker *k, const Syntax *input)
{
    const Syntax *load = part(input, 2);
    const Syntax *name = load && load->kind == SYN_LOAD ? part(load, 1) : NULL;
    if (name && name->kind == SYN_STRING)
        return name->text;
    const Binding *b = name && name->kind == SYN_WORD ? find_variable(k, name->text) : NULL;
    return b && b->folded && b->folded->kind == EXPR_STRING ? b->folded->text.bytes : NULL;
}

/* Sets the size's value, or else gives the reason why the file does not tell it. */
static const char *read_size(Checker *k, DataSize *size, const char *path)
{
    const RtType type = {.spelling = arena_format(k->arena, "image(%d)[%s]", size->dim, size->name),
                         .item = TY_REAL,
                         .width = ANY_SIZE,
                         .image_dim = size->dim};
    RtImage header;
    FileReport report = {0};
    LIST_PUSH(k->arena, k->c->headers_read, path);
    const bool read = image_read_header(path, &type, k->c->settings.use_double, &header, &report);
    const char *why = read ? NULL : arena_format(k->arena, "%s", report.error);
    file_report_clear(&report);
    if (why)
        return why;
    if (header.components % size->others != 0 || header.components < 2 * size->others)
        return arena_format(
            k->arena, "'%s' has %d component%s in each sample, but `%s` needs %s%d or more", path,
            header.components, header.components == 1 ? "" : "s", size->input,
            size->others > 1 ? arena_format(k->arena, "a multiple of %d, ", size->others) : "",
            2 * size->others);
    size->value = header.components / size->others;
    return NULL;
}

/* An input whose shape has the size. */
typedef struct {
    DataSize size;
    const char *path; /* or NULL */
    bool is_given;    /* rather than a default */
} Witness;

static Expr *consult(Checker *k, const Syntax *name, Witness *w)
{
    const char *why = w->path ? read_size(k, &w->size, w->path)
                              : arena_format(k->arena, "no file is named for `%s`", w->size.input);
    if (!why)
        return size_literal(k, name, w->size.value);
    if (w->is_given)
        diag_error(k->c, name->at, "bad-size", "cannot take `%s` from the data: %s", name->text,
                   why);
    else
        diag_error(k->c, name->at, "unknown-size", "cannot take `%s` from the data: %s", name->text,
                   why);
    diag_note(k->c, name->at, "name an image, `--run %s -%s FILE`; or give the size, --C%s=VALUE",
              k->c->source.path, w->size.input, name->text);
    return expr_error(k, name->at);
}

Expr *size_from_data(Checker *k, const Syntax *name)
{
    AstProgram *program = k->program;
    const int first = program->data_sizes.count;
    const Syntax *user = NULL;
    Witness best = {0};
    FOR_EACH (s, k->module->syntax->parts) {
        if (!has_size(s, name))
            continue;
        user = s;
        Witness w = {.size = {name->text, part(s, 1)->text, check_dimension(k, part(part(s, 0), 0)),
                              .others = other_sizes(k, shape_of(s), name)}};
        if (w.size.dim == BAD_NUMBER || w.size.others == BAD_NUMBER)
            continue;
        w.path = given_file(k, w.size.input);
        w.is_given = w.path != NULL;
        w.path = w.path ? w.path : default_file(k, s);
        if (!best.size.name || w.is_given > best.is_given || (w.path && !best.path))
            best = w;
        LIST_PUSH(k->arena, program->data_sizes, w.size);
    }
    if (!user)
        return NULL;
    if (!best.size.name) {
        diag_error(k->c, shape_of(user)->at, "bad-size",
                   "only one size of a shape can come from the data");
        diag_note(k->c, name->at, "the others must be known before `%s` is declared", name->text);
        return expr_error(k, name->at);
    }
    Expr *value = consult(k, name, &best);
    for (int i = first; i < program->data_sizes.count; i++)
        program->data_sizes.items[i].value = best.size.value;
    return value;
}

/* So that a file of another length is refused with the option that would fit it. */
const Type *with_size_name(Checker *k, const Syntax *s, const Type *image)
{
    Type *named = arena_copy(k->arena, image, 1, sizeof *image);
    int count = 0;
    for (int axis = 0; axis < image->shape.rank; axis++) {
        const Syntax *size = part(part(s, 1), axis);
        const Binding *b = size->kind == SYN_WORD ? find_variable(k, size->text) : NULL;
        if (b && b->is_open) {
            named->size_name = size->text;
            named->size_value = image->shape.sizes[axis];
            count++;
        }
    }
    return count == 1 ? named : image;
}
