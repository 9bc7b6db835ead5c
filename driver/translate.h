/* driver/translate.h: from the source text to C, or to a run of the interpreter.
 * Needs: the source, read into the Compiler.
 * These run on a stack of their own, as every stage recurses as deeply as the program nests. They
 * also do what --dump, --explain and --emit-c ask. */
#ifndef DRIVER_TRANSLATE_H
#define DRIVER_TRANSLATE_H

#include "codegen/library/library.h"
#include "driver/files.h"
#include "driver/options.h"

typedef struct {
    Bytes c_text;                   /* empty for the interpreter */
    LIST(const char *) file_inputs; /* the inputs whose values can decide which image is loaded */
    LIST(int) data_sizes;           /* the constants that came from images' headers */
    const Interface *api;           /* only for a library */
} Translation;

/* False if an error was reported. */
bool translate(Compiler *c, const Options *o, Translation *t);

/* Gives the exit status. */
int interpret(Compiler *c, const Options *o);

/* Checks the file, and writes the report of driver/editor.h. Errors in it are no failure. */
bool serve_editor(Compiler *c, const Options *o);

#endif
