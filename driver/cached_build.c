#include "driver/cached_build.h"

#include "driver/cache.h"
#include "driver/complain.h"
#include "driver/translate.h"
#include "runtime/base/meter.h"
#include "support/source.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Code for the right sample type saves a third of a run or so, and takes about a second to build.
 */
static const double seconds_to_earn_a_build = 3;

/* A record is this, then texts that each end in a NUL: the warnings, the inputs, the image files,
 * and the paths where modules were sought. */
typedef struct {
    Digest product, stamp, meaning;
    int64_t input_count, file_count, module_count;
} RecordHead;

static Digest record_key(const Compiler *c, const Options *o, const Toolchain *t, Digest key)
{
    const Settings *s = &c->settings;
    const int64_t choices[] = {s->target,   s->parallel_spelt_out, s->use_double, s->long_int,
                               s->snapshot, s->force_steps,        s->debug,      s->library,
                               o->disabled};
    digest_bytes(&key, choices, sizeof choices);
    digest_text(&key, s->name_space);
    digest_number(&key, s->fixed.count);
    FOR_EACH (fixed, s->fixed) {
        digest_text(&key, fixed.name);
        digest_text(&key, fixed.value);
    }
    FOR_EACH (guess, s->guesses) {
        digest_text(&key, guess.name);
        digest_text(&key, guess.value);
    }
    digest_number(&key, s->module_folders.count);
    FOR_EACH (folder, s->module_folders)
        digest_text(&key, folder);
    digest_text(&key, s->library_folder);
    digest_text(&key, c->source.path);
    digest_bytes(&key, c->source.text, (size_t)c->source.length);
    digest_file(&key, t->installation.compiler);
    return key;
}

static const char *next_text(const char *text)
{
    return text + strlen(text) + 1;
}

/* The text that was compiled, if any was read by this path, as the file may have changed since.
 * Otherwise what is there now, or NULL. */
static const char *module_text(const Compiler *c, Compiler *scratch, const char *path)
{
    FOR_EACH (source, c->sources)
        if (source != &c->source && strcmp(source->path, path) == 0)
            return source->text;
    struct stat status;
    const bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    const Source *source = is_file ? source_read(scratch, path, false) : NULL;
    return source ? source->text : is_file ? "unreadable" : NULL;
}

/* The present state of all that the record's guesses and modules came from. */
static Digest stamp_of(const Compiler *c, const Options *o, const RecordHead *head,
                       const char *warnings)
{
    Digest stamp = {0};
    const char *text = next_text(warnings);
    for (int i = 0; i < head->input_count; i++, text = next_text(text))
        digest_text(&stamp, options_program_value(o, text));
    for (int i = 0; i < head->file_count; i++, text = next_text(text))
        digest_file(&stamp, text);
    for (int i = 0; i < head->module_count; i++, text = next_text(text)) {
        Compiler scratch = {0};
        digest_text(&stamp, module_text(c, &scratch, text));
        arena_free(&scratch.arena);
    }
    return stamp;
}

/* All that the C depends on besides the record's key and the guesses. */
static Digest meaning_of(const Compiler *c, const Translation *translation)
{
    Digest meaning = {0};
    FOR_EACH (source, c->sources) {
        digest_text(&meaning, source->path);
        digest_text(&meaning, source->text);
    }
    FOR_EACH (size, translation->data_sizes)
        digest_number(&meaning, size);
    return meaning;
}

/* Gives the record's texts, or NULL. */
static const char *find_record(const Cache *cache, Digest key, RecordHead *head)
{
    Bytes record;
    const int found = cache_find(cache, key, &record);
    if (found < 0)
        return NULL;
    close(found);
    memcpy(head, record.data, sizeof *head);
    return record.data + sizeof *head;
}

static int follow_record(Compiler *c, const Options *o, const Cache *cache, Digest key,
                         Digest *found_key)
{
    RecordHead head;
    Bytes product;
    const char *warnings = find_record(cache, key, &head);
    if (!warnings)
        return -1;
    const Digest stamp = stamp_of(c, o, &head, warnings);
    if (memcmp(&stamp, &head.stamp, sizeof stamp) != 0)
        return -1;
    *found_key = head.product;
    const int descriptor = cache_find(cache, head.product, &product);
    if (descriptor >= 0)
        fputs(warnings, c->messages);
    return descriptor;
}

static Bytes make_record(Compiler *c, const Options *o, const Translation *translation,
                         const char *warnings, Digest product)
{
    LIST(const char *) texts = {0};
    LIST_PUSH(&c->arena, texts, warnings);
    FOR_EACH (input, translation->file_inputs)
        LIST_PUSH(&c->arena, texts, input);
    FOR_EACH (path, c->headers_read)
        LIST_PUSH(&c->arena, texts, path);
    FOR_EACH (path, c->modules_sought)
        LIST_PUSH(&c->arena, texts, path);

    RecordHead head = {product,
                       {0},
                       meaning_of(c, translation),
                       translation->file_inputs.count,
                       c->headers_read.count,
                       c->modules_sought.count};
    size_t size = sizeof head;
    FOR_EACH (text, texts)
        size += strlen(text) + 1;
    char *record = arena_alloc(&c->arena, size, 1), *end = record + sizeof head;
    FOR_EACH (text, texts)
        end = stpcpy(end, text) + 1;
    head.stamp = stamp_of(c, o, &head, record + sizeof head);
    memcpy(record, &head, sizeof head);
    return (Bytes){record, size};
}

/* Gives a copy of the messages; NULL if there were errors. */
static const char *translate_noting_warnings(Compiler *c, const Options *o, Translation *t)
{
    char *text = NULL;
    size_t size = 0;
    FILE *messages = c->messages, *copy = open_memstream(&text, &size);
    if (!copy) {
        complain(c, "out of memory");
        return NULL;
    }
    c->messages = copy;
    const bool translated = translate(c, o, t);
    c->messages = messages;
    const char *warnings = fclose(copy) == 0 ? arena_text(&c->arena, text, size) : "";
    free(text);
    fputs(warnings, messages);
    return translated ? warnings : NULL;
}

/* The record's product, if that differs from this translation's only in its guesses. */
static int borrow(const Compiler *c, const Cache *cache, Digest key, const Translation *translation)
{
    RecordHead head;
    Bytes product;
    const Digest meaning = meaning_of(c, translation);
    if (!find_record(cache, key, &head) || memcmp(&head.meaning, &meaning, sizeof meaning) != 0)
        return -1;
    return cache_find(cache, head.product, &product);
}

static int build_and_store(Compiler *c, const Toolchain *t, const Cache *cache, Digest key,
                           Bytes c_text)
{
    Bytes product;
    const int descriptor = toolchain_build(c, t, c_text);
    if (descriptor < 0 || !file_read(&c->arena, descriptor, &product))
        return descriptor;
    cache_store(cache, key, product);

    /* The cache's copy is the better one to run, as temporary folders often forbid it. */
    const int stored = cache_find(cache, key, &product);
    if (stored < 0)
        return descriptor;
    close(descriptor);
    return stored;
}

typedef struct {
    Digest tools, record;
    const char *meter; /* NULL unless the product is to be run */
} Keys;

static Keys keys_for(Compiler *c, const Options *o, const Toolchain *t, const Cache *cache)
{
    Keys keys = {.tools = toolchain_digest(c, t)};
    keys.record = record_key(c, o, t, keys.tools);
    if (o->action == ACTION_RUN && cache->folder)
        keys.meter = arena_format(&c->arena, "%s.meter", cache_path(cache, keys.record));
    return keys;
}

static bool has_run_little(Keys keys)
{
    return keys.meter && meter_seconds(keys.meter) < seconds_to_earn_a_build;
}

static int find_or_translate(Compiler *c, const Options *o, const Toolchain *t, const Cache *cache,
                             Keys keys, Digest *product)
{
    const bool must_translate = o->explain || o->dumped || o->emit_c;
    int descriptor = must_translate ? -1 : follow_record(c, o, cache, keys.record, product);
    if (descriptor >= 0)
        return descriptor;

    Translation translation;
    const char *warnings = translate_noting_warnings(c, o, &translation);
    if (!warnings)
        return -1;
    *product = keys.tools;
    digest_bytes(product, translation.c_text.data, translation.c_text.size);
    descriptor = cache_find(cache, *product, &(Bytes){0});
    if (descriptor < 0) {
        const bool may_borrow = !must_translate && has_run_little(keys);
        if (may_borrow && (descriptor = borrow(c, cache, keys.record, &translation)) >= 0)
            return descriptor;
        descriptor = build_and_store(c, t, cache, *product, translation.c_text);
        if (keys.meter && c->headers_read.count)
            meter_reset(keys.meter);
    }
    if (descriptor >= 0)
        cache_store(cache, keys.record, make_record(c, o, &translation, warnings, *product));
    return descriptor;
}

int cached_build(Compiler *c, const Options *o, const Toolchain *t, const char **path)
{
    const Cache cache = cache_open(&c->arena);
    const Keys keys = keys_for(c, o, t, &cache);
    Digest product = {0};
    const int descriptor = find_or_translate(c, o, t, &cache, keys, &product);
    if (has_run_little(keys))
        meter_hand_over(keys.meter);
    if (path && descriptor >= 0 && cache.folder && access(cache_path(&cache, product), X_OK) == 0)
        *path = cache_path(&cache, product);
    return descriptor;
}
