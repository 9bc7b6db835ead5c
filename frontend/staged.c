/* frontend/staged.c: where the code that makes images may stand. */
#include "frontend/checker.h"

/* A function may hold such code, and the question then passes to each call of it. */
bool require_staging(Checker *k, Span at, const char *what)
{
    if (k->in_stage) {
        diag_error(k->c, at, "misplaced", "%s cannot stand inside a comprehension over an image",
                   what);
        diag_note(k->c, at, "work it out first, into a variable");
        return false;
    }
    if (k->callee) {
        if (!k->callee->function->staged)
            k->callee->staged_at = at;
        k->callee->function->staged = true;
    } else if (!(k->place & IN_INITIALIZATION)) {
        diag_error(k->c, at, "misplaced",
                   "%s can stand only in a global's initialiser, in the global `initialize`, or in "
                   "a function that only these call",
                   what);
        diag_note(k->c, at, "work it out into a global, and use that here");
        return false;
    }
    return true;
}

/* `print` is what the code at `at` would run for each sample, or NULL. */
void refuse_printing(Checker *k, Span at, const Stmt *print)
{
    if (!print)
        return;
    diag_error(k->c, at, "misplaced", "what runs for each sample of an image cannot print");
    diag_note(k->c, print->at, "it leads to this `print`");
}
