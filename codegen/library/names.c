#include "codegen/library/names.h"

#include <stdio.h>
#include <string.h>

enum { CAPITAL_ALPHA = 0x391, SMALL_ALPHA = 0x3B1, GREEK_LETTERS = 25 };

static const char *const greek[GREEK_LETTERS] = {
    "alpha", "beta",   "gamma",   "delta", "epsilon", "zeta",    "eta",  "theta", "iota",
    "kappa", "lambda", "mu",      "nu",    "xi",      "omicron", "pi",   "rho",   "varsigma",
    "sigma", "tau",    "upsilon", "phi",   "chi",     "psi",     "omega"};

bool name_is_plain(const char *name)
{
    while (*name && *name != '\'' && (unsigned char)*name < 0x80)
        name++;
    return !*name;
}

static char *spell_letter(char *end, int letter)
{
    if (letter >= SMALL_ALPHA && letter < SMALL_ALPHA + GREEK_LETTERS)
        return stpcpy(end, greek[letter - SMALL_ALPHA]);
    if (letter < CAPITAL_ALPHA || letter >= CAPITAL_ALPHA + GREEK_LETTERS)
        return end + snprintf(end, sizeof "u0000", "u%04X", (unsigned)letter);
    char *after = stpcpy(end, greek[letter - CAPITAL_ALPHA]);
    *end += 'A' - 'a';
    return after;
}

/* The scanner allows only Greek beyond ASCII, and each such letter takes two bytes. */
static const char *spell(Arena *a, const char *name)
{
    char *text = arena_alloc(a, strlen(name) + 1, sizeof "_prime"), *end = text;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (*at >= 0x80) {
            end = spell_letter(end, (at[0] & 0x1F) << 6 | (at[1] & 0x3F));
            at++;
        } else if (*at == '\'') {
            end = stpcpy(end, "_prime");
        } else {
            *end++ = (char)*at;
        }
    }
    return text;
}

const char *name_claim(Arena *a, Table *taken, const char *action, const char *name)
{
    const char *wanted = arena_format(a, "%s_%s", action, spell(a, name)), *claimed = wanted;
    void **place = table_place(a, taken, wanted, strlen(wanted));
    int *last = *place ? *place : NEW(a, int); /* the number that the last such clash got */
    while (*place) {
        claimed = arena_format(a, "%s_%d", wanted, ++*last + 1);
        place = table_place(a, taken, claimed, strlen(claimed));
    }
    *place = claimed == wanted ? last : NEW(a, int);
    return claimed;
}
