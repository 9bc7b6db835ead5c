/* runtime/world.h: a program's runs, as an executable's main or a library drives them.
 *
 * The order is: world_create; the inputs and settings; world_initialize; world_create_strands; any
 * number of world_run, perhaps ending in world_finish, with world_output between; world_destroy.
 * At any point, world_restart goes back to the inputs.
 *
 * A function that returns false has recorded an error. One that comes from running the program
 * ends that run: every later attempt to go on fails. A world never prints, exits or touches a
 * signal, and no thread of its own outlives a call. Worlds share nothing; each is used by one
 * thread at a time. */
#ifndef RUNTIME_WORLD_H
#define RUNTIME_WORLD_H

#include "runtime/base/program.h"
#include "runtime/formats/write.h"

typedef struct RtWorld RtWorld;

/* The most strands that can be alive at once. */
enum { WORLD_MAX_STRANDS = 2000000000 };

/* A world whose inputs have their defaults, or NULL if memory runs out. If a constant or a default
 * cannot be computed, the world has that error and will not run. */
RtWorld *world_create(const RtProgram *program);
void world_destroy(RtWorld *world); /* NULL is allowed */

/* Forget the run and its messages, so that inputs can be set for another. The settings stay, as do
 * the device and its kernels. So do the inputs, and the images that the program loaded and still
 * held, whose files are not read again; unless `afresh`. Not under MPI. */
bool world_restart(RtWorld *world, bool afresh);

/* Under MPI every process makes the same calls, and only the leader is given printed text, outputs
 * and messages that are worth showing. Any other world is its own leader. */
bool world_is_leader(const RtWorld *world);

/* ---- Messages ----
 * Whole lines, each ending in a newline: `FILE:LINE: error: ...` if there is a place in the source,
 * and otherwise `error: ...`; likewise with `warning:`. Taking them clears them. The caller frees
 * the text, which is NULL if there is none. */

bool world_has_failed(const RtWorld *world); /* for good, whether or not the error was taken */
bool world_has_errors(const RtWorld *world);
char *world_take_errors(RtWorld *world);
char *world_take_warnings(RtWorld *world);

/* Record an error of the caller's own. Returns false. */
bool world_error(RtWorld *world, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Record what `report` holds, and clear it. Returns false if it held an error. */
bool world_take_report(RtWorld *world, FileReport *report);

/* ---- Inputs ----
 * `input` indexes RtProgram.inputs. They can be set until world_initialize. */

/* A value that is neither an image nor a dynamic sequence: `type.width` cells. A string's cell
 * points to an RtSequence of its bytes, which are copied. */
bool world_set_input(RtWorld *world, int input, const RtCell *cells);

/* An image or a dynamic sequence, read now. */
bool world_set_input_file(RtWorld *world, int input, const char *path);

/* The same, but world_initialize reads it, after all that needs no file. */
bool world_name_input_file(RtWorld *world, int input, const char *path);

/* The world takes over `image`, which fits the input's type, even if it returns false. */
bool world_set_input_image(RtWorld *world, int input, RtImage *image);

/* A dynamic sequence of bools, ints or reals, in the program's precision. It is copied. */
bool world_set_input_sequence(RtWorld *world, int input, const RtSequence *sequence);

/* An input's cells as they are now, valid until the next call that changes the world. */
const RtCell *world_input(const RtWorld *world, int input);

/* One of the `type.width` items of an input that is no file. */
RtCell world_input_item(const RtWorld *world, int input, int item);

/* The value of RtProgram.images[index], after world_initialize; NULL if it has none. */
const RtImage *world_image(const RtWorld *world, int index);

/* The file or the input that an image came from, or other words for a message. */
const char *world_image_origin(const RtWorld *world, const RtImage *image);

/* The header of the first image that named a space, or else of the first to be loaded, as it was
 * placed; NULL if there was none. */
const RtImage *world_reference(const RtWorld *world);

/* ---- Settings, which can change between calls ---- */

int world_cores(const RtWorld *world); /* those that this process may use */
int world_workers(const RtWorld *world);
void world_set_workers(RtWorld *world, int workers); /* 0, or too many, means every core */

/* Before world_initialize: the space for all images that name one. SPACE_UNNAMED leaves each as it
 * is stored. The default is that, or for a `one_space` program the space of the first. */
void world_set_space(RtWorld *world, ImageSpace space);

/* Have every file that is read from now on added to `list`. */
void world_list_files_read(RtWorld *world, FileList *list);

/* Whether strands run on a device. The other two need one, and come before world_initialize. */
bool world_has_devices(const RtWorld *world);
char *world_list_devices(RtWorld *world); /* a line each, for the caller to free; NULL on error */
bool world_choose_device(RtWorld *world, const char *name); /* a number, or part of a name */
const char *world_device_name(const RtWorld *world);        /* NULL until one is chosen or used */

/* On a device, where it cannot be cancelled, a `while` may take only so many turns. */
enum { DEFAULT_MAX_TURNS = 1000000 };
void world_set_max_turns(RtWorld *world, int32_t turns);

/* The time that strands and stages have taken on the device, with the wait for each launch. */
double world_device_seconds(const RtWorld *world);

/* Printed text, which has a NUL after it and may hold others. Calls come one at a time and in
 * order, from any of the world's threads. Returning false ends the run with an error. Without a
 * printer, text is dropped. */
typedef bool WorldPrinter(void *data, const char *text, size_t length);
void world_set_printer(RtWorld *world, WorldPrinter *printer, void *data);

typedef struct {
    uint64_t steps;      /* super-steps completed, if the program is stepped */
    int64_t done, total; /* strands that have had their turn or, if stepped, are stable; and all */
    bool in_stage;       /* those are instead parts of a stage or a filter of the initialization */
} WorldProgress;

/* Called about 20 times a second while strands or stages run, on the thread that called the world.
 */
typedef void WorldWatcher(void *data, const WorldProgress *progress);
void world_set_watcher(RtWorld *world, WorldWatcher *watcher, void *data);

/* Make the run fail soon, with the error "interrupted". This alone is safe in a signal handler, in
 * a callback and from another thread. Only the reading of a file is not cut short. */
void world_stop(RtWorld *world);

/* ---- Running ---- */

/* Check that the required inputs are set, load the default files and initialise the globals. */
bool world_initialize(RtWorld *world);

/* The strands may only be made when they are first needed, but nothing can tell. */
bool world_create_strands(RtWorld *world);

/* Up to `steps` more super-steps, or with 0 until no strand is active. The first call runs the
 * global `start` block. */
bool world_run(RtWorld *world, uint64_t steps);

/* Run until no strand is active or `limit` super-steps have run in all; 0 is no limit. Then kill a
 * collection's active strands. Nothing can run afterwards, so strands that do not interact need no
 * memory but their outputs. Ending with no stable strand is not an error here. */
bool world_finish(RtWorld *world, uint64_t limit);

uint64_t world_steps(const RtWorld *world); /* super-steps run so far */
int64_t world_count(const RtWorld *world, StrandSet set);

/* ---- Outputs ----
 * `output` indexes RtProgram.outputs. */

typedef struct {
    OutputArray data;
    OutputArray lengths; /* only for strands' dynamic sequences; `data` may have no elements */
    const RtImage *grid; /* only for an image: the header that places `data`, which is reals */
} WorldOutput;

/* An array's strands, or a collection's stable ones; for a `snapshot`, all that are alive. A global
 * has no axis of strands, but a number has the size 1, and a sequence has its elements last, of
 * which there may be none. The data is the world's, and lasts until it next runs, gives the same
 * output again or is destroyed. */
bool world_output(RtWorld *world, int output, bool snapshot, WorldOutput *result);

/* The same after world_finish, but once only, for the data is then the caller's: it lasts until
 * output_memory_free, may be written, and is part of no input or other output. NULL on error. */
typedef struct OutputMemory OutputMemory;
OutputMemory *world_take_output(RtWorld *world, int output, WorldOutput *result);
void output_memory_free(OutputMemory *memory); /* NULL is allowed, and any thread */

/* Before the strands run: a drain may be given one of their outputs as it is made, in order and
 * from any of the world's threads, so that it needs no memory. If it is, world_output gives no
 * data, and may be called only once. Not for a dynamic sequence. */
typedef void WorldDrain(void *data, const void *items, size_t size);
bool world_can_drain(const RtWorld *world);
void world_set_drain(RtWorld *world, int output, WorldDrain *drain, void *data);

/* As world_output with no data, after world_initialize. A list has the size 1. */
bool world_output_shape(RtWorld *world, int output, WorldOutput *result);

#endif
