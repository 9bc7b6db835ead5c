#include "frontend/overloads.h"

static bool builtin_is_spelt(Builtin builtin, const char *spelling)
{
    const BuiltinInfo *info = &builtin_info[builtin];
    return (info->symbol && strcmp(info->symbol, spelling) == 0) ||
           (info->name && strcmp(info->name, spelling) == 0);
}

int builtin_find(const char *spelling)
{
    for (int i = 0; i < builtin_count; i++)
        if (builtin_is_spelt((Builtin)i, spelling))
            return i;
    return NO_BUILTIN;
}

static const Type *first_fit(Overload *o, const char *spelling,
                             bool fits(const Type *, const Type *))
{
    for (int i = 0; i < builtin_count; i++) {
        o->builtin = (Builtin)i;
        const Type *result =
            builtin_is_spelt(o->builtin, spelling) ? builtin_info[i].rule(o) : NULL;
        for (int j = 0; result && j < o->args.count; j++)
            if (!fits(o->args.items[j]->type, o->params[j]))
                result = NULL;
        if (result)
            return result;
    }
    return NULL;
}

const Type *overload_choose(Overload *o, const char *spelling)
{
    const Type *result = first_fit(o, spelling, type_equal);
    if (!result)
        result = first_fit(o, spelling, type_coerces);
    return o->too_many_axes ? NULL : result;
}
