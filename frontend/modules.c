/* frontend/modules.c: finding and parsing the files that a program imports. */
#include "frontend/frontend.h"
#include "frontend/parsing.h"
#include "support/diag.h"
#include "support/limits.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A file is known by its inode, so that it is read once by whatever paths it is reached. */
typedef struct {
    dev_t device;
    ino_t inode;
    Span start;     /* of its text */
    Module *module; /* NULL if it has errors, or is a program */
    bool is_program;
    bool is_open; /* its own imports are still being read */
} File;

typedef struct {
    Compiler *c;
    AstProgram *program;
    LIST(File *) files; /* the program's own is the first */
} Loader;

typedef LIST(const char *) Names;

static void load_imports(Loader *l, File *file);

bool is_module_syntax(const Syntax *declarations)
{
    FOR_EACH (s, declarations->parts)
        if (!may_stand_in_module(s))
            return false;
    return true;
}

const Syntax *find_declaration(const Module *module, const char *name)
{
    FOR_EACH (s, module->syntax->parts)
        if (declared_name(s) && is_word(declared_name(s), name))
            return s;
    return NULL;
}

static Names library_modules(Compiler *c)
{
    Names names = {0};
    struct dirent **entries;
    const char *folder = c->settings.library_folder;
    const int count = folder ? scandir(folder, &entries, NULL, alphasort) : -1;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name, *dot = strchr(name, '.');
        if (dot && strcmp(dot, ".diderot") == 0)
            LIST_PUSH(&c->arena, names, arena_text(&c->arena, name, (size_t)(dot - name)));
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return names;
}

static const char *module_path(Compiler *c, const char *folder, const char *name)
{
    const bool ends = !*folder || folder[strlen(folder) - 1] == '/';
    return arena_format(&c->arena, "%s%s%s.diderot", folder, ends ? "" : "/", name);
}

const char *library_module_with(Compiler *c, const char *name)
{
    const Names modules = library_modules(c);
    FOR_EACH (stem, modules) {
        Source *source = source_read(c, module_path(c, c->settings.library_folder, stem), false);
        const Module *module = source ? parse_file(c, source, NULL) : NULL;
        if (module && find_declaration(module, name))
            return stem;
    }
    return NULL;
}

static File *add_file(Loader *l, const struct stat *status)
{
    File *file = NEW(&l->c->arena, File);
    *file = (File){.device = status->st_dev, .inode = status->st_ino};
    LIST_PUSH(&l->c->arena, l->files, file);
    return file;
}

/* NULL, with errno set, if there is no such file. A pipe counts as none, as it might never end. */
static File *open_file(Loader *l, const char *path, Span at)
{
    Compiler *c = l->c;
    struct stat status;
    LIST_PUSH(&c->arena, c->modules_sought, path);
    errno = 0;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    FOR_EACH (file, l->files)
        if (file->device == status.st_dev && file->inode == status.st_ino)
            return file;
    if (l->files.count > LIMIT_MODULES)
        diag_fatal(c, at, "limit", "there are more than %d modules, which is the limit",
                   LIMIT_MODULES);
    File *file = add_file(l, &status);
    Source *source = source_read(c, path, false);
    const int start = c->sources.items[c->sources.count - 1]->start;
    file->start = (Span){start, start};
    file->module = source ? parse_file(c, source, &file->is_program) : NULL;
    if (file->module)
        load_imports(l, file);
    return file;
}

/* With its last `/`, or empty. */
static const char *folder_of(Compiler *c, const File *file)
{
    const char *path = file->module->source->path;
    return arena_text(&c->arena, path, (size_t)(basename(path) - path));
}

static File *find_by_path(Loader *l, const File *importer, const Syntax *name)
{
    Compiler *c = l->c;
    if ((int)strlen(name->text) < name->length) {
        diag_error(c, name->at, "import", "a file's name cannot hold a NUL character");
        return NULL;
    }
    const char *folder = name->text[0] == '/' ? "" : folder_of(c, importer);
    const char *path = arena_format(&c->arena, "%s%s", folder, name->text);
    File *file = open_file(l, path, name->at);
    if (!file) {
        diag_error(c, name->at, "import", "cannot import '%s': %s", path,
                   errno ? strerror(errno) : "it is not a regular file");
        diag_note(c, name->at,
                  "a name in quotes is a path from this file's folder; "
                  "`import name;` searches for name.diderot");
    } else if (file->is_program) {
        diag_error(c, name->at, "import", "'%s' is a program, not a module: it has an output",
                   path);
        return NULL;
    }
    return file;
}

static void report_missing(Compiler *c, const Syntax *name, const char *passed_over)
{
    diag_error(
        c, name->at, "import",
        "there is no module `%s` beside this file, in a folder given by -I, or in the library",
        name->text);
    if (passed_over)
        diag_note(c, name->at, "'%s' has an output, so it is a program and not a module",
                  passed_over);
    const Names modules = library_modules(c);
    const char *all = NULL;
    FOR_EACH (stem, modules)
        all = all ? arena_format(&c->arena, "%s, %s", all, stem) : stem;
    if (all)
        diag_note(c, name->at, "the library has %s", all);
}

void frontend_add_module_folders(Compiler *c, Spellings *folders)
{
    FOR_EACH (folder, c->settings.module_folders)
        LIST_PUSH(&c->arena, *folders, folder);
    if (c->settings.library_folder)
        LIST_PUSH(&c->arena, *folders, c->settings.library_folder);
}

static File *find_by_name(Loader *l, const File *importer, const Syntax *name)
{
    Compiler *c = l->c;
    Spellings folders = {0};
    LIST_PUSH(&c->arena, folders, folder_of(c, importer));
    frontend_add_module_folders(c, &folders);
    const char *passed_over = NULL;
    FOR_EACH (folder, folders) {
        const char *path = module_path(c, folder, name->text);
        File *file = open_file(l, path, name->at);
        if (file && file->is_program)
            passed_over = path;
        else if (file && file != importer)
            return file;
    }
    report_missing(c, name, passed_over);
    return NULL;
}

static void report_circle(Loader *l, const File *file, Span at)
{
    const char *path = file->module->source->path, *circle = NULL;
    FOR_EACH (other, l->files) {
        if (other == file)
            circle = "";
        if (circle && other->is_open)
            circle =
                arena_format(&l->c->arena, "%s%s imports ", circle, other->module->source->path);
    }
    diag_error(l->c, at, "import", "modules cannot import each other in a circle: %s%s", circle,
               path);
}

static void import(Loader *l, File *importer, const Syntax *name)
{
    const File *file = (name->kind == SYN_STRING ? find_by_path : find_by_name)(l, importer, name);
    if (file)
        LIST_PUSH(&l->c->arena, l->program->references, (Reference){name->at, file->start});
    if (!file || !file->module)
        return;
    if (file->is_open) {
        report_circle(l, file, name->at);
        return;
    }
    FOR_EACH (earlier, importer->module->imports)
        if (earlier == file->module)
            return;
    LIST_PUSH(&l->c->arena, importer->module->imports, file->module);
}

static void load_imports(Loader *l, File *file)
{
    Module *module = file->module;
    file->is_open = true;
    FOR_EACH (s, module->syntax->parts) {
        if (s->kind == SYN_IMPORT && l->c->error_count <= LIMIT_MESSAGES)
            import(l, file, part(s, 0));
        else if (s->kind == SYN_INPUT)
            LIST_PUSH(&l->c->arena, l->program->input_names, part(s, 1)->text);
    }
    file->is_open = false;
    module->index = l->program->modules.count;
    LIST_PUSH(&l->c->arena, l->program->modules, module);
}

AstProgram *frontend_parse(Compiler *c)
{
    const int errors_before = c->error_count;
    Module *own = parse_file(c, &c->source, NULL);
    if (!own)
        return NULL;
    Loader l = {.c = c, .program = NEW(&c->arena, AstProgram)};
    *l.program = (AstProgram){.version = own->version, .revision = own->revision};
    struct stat status;
    if (stat(c->source.path, &status) != 0) /* the text came from standard input */
        status = (struct stat){0};
    File *file = add_file(&l, &status);
    file->module = own;
    file->is_program = !is_module_syntax(own->syntax);
    load_imports(&l, file);
    return c->error_count == errors_before || c->settings.for_editor ? l.program : NULL;
}
