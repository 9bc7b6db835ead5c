/* frontend/fixed.c: --CNAME=VALUE, which sets a constant or fixes an input. */
#include "frontend/checker.h"

static const char *given_value(const Checker *k, const char *name)
{
    FOR_EACH (fixed, k->c->settings.fixed)
        if (strcmp(fixed.name, name) == 0)
            return fixed.value;
    return NULL;
}

static Expr *check_text(Checker *k, const Syntax *name, const char *text, const Type *type)
{
    const char *option = arena_format(k->arena, "--C%s", name->text);
    const Syntax unquoted = {SYN_STRING, name->at, .text = text, .length = (int)strlen(text)};
    const Syntax *value = &unquoted;
    /* The shell takes quotes off, so a string need not have any. */
    if (type->kind != TYPE_STRING || text[0] == '"')
        value = parse_value(k->c, k->program->version, option, text, name->at);
    if (!value)
        return expr_error(k, name->at);
    int errors_before = k->c->error_count;
    Expr *e = check_constant(k, value, type, arena_format(k->arena, "the value of %s", option));
    if (k->c->error_count > errors_before)
        diag_note(k->c, name->at, "the command line has %s=%s", option, text);
    return e;
}

static bool can_be_fixed(const Syntax *declaration)
{
    return declaration && (declaration->kind == SYN_CONSTANT || declaration->kind == SYN_INPUT);
}

/* A module's name is not meant if the program has it too, nor its constant if there is an input. */
static bool is_meant(const Checker *k, const char *name, bool is_input)
{
    if (in_program_file(k))
        return true;
    FOR_EACH (module, k->program->modules) {
        const Syntax *rival = find_declaration(module, name);
        if (can_be_fixed(rival) &&
            (module->source == &k->c->source || (rival->kind == SYN_INPUT && !is_input)))
            return false;
    }
    return true;
}

const char *fixed_text(const Checker *k, const char *name, bool is_input)
{
    const char *text = given_value(k, name);
    return text && is_meant(k, name, is_input) ? text : NULL;
}

Expr *check_fixed_value(Checker *k, const Syntax *name, const Type *type, bool is_input)
{
    const char *text = fixed_text(k, name->text, is_input);
    if (!text)
        return NULL;
    *table_place(k->arena, &k->fixed, name->text, strlen(name->text)) = k;
    bool numbers = type->kind == TYPE_DYNAMIC && type_innermost(type)->kind != TYPE_STRING;
    if (!is_input || !(type->kind == TYPE_IMAGE || (numbers && text[0] != '{')))
        return check_text(k, name, text, type);
    Expr *load = expr_new(k, EXPR_LOAD, name->at, type);
    load->operand = check_text(k, name, text, &type_string);
    return load;
}

void warn_of_unknown_fixed(Checker *k)
{
    FOR_EACH (fixed, k->c->settings.fixed) {
        if (!table_get(&k->fixed, fixed.name, strlen(fixed.name)))
            diag_warning(k->c, NOWHERE, "unknown-name",
                         "--C%s is ignored: the program has no constant or input `%s`", fixed.name,
                         fixed.name);
    }
}
