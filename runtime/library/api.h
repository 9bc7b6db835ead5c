/* runtime/library/api.h: the C library's functions, for any program. docs/library.md says what
 * each means. A generated library exports a one-line wrapper round each, under its own prefix.
 *
 * As in the exported functions, a bool result is true on *failure*, unless it is plainly an answer.
 * `input` and `output` index the program's tables. A `Nrrd *` travels as `void *`, which spares
 * generated code the cost of Teem's headers. */
#ifndef RUNTIME_LIBRARY_API_H
#define RUNTIME_LIBRARY_API_H

#include "runtime/base/program.h"

#define RT_EXPORT __attribute__((visibility("default")))

typedef struct RtApi RtApi;

RtApi *rt_api_new_world(const RtProgram *program);
bool rt_api_init_world(RtApi *api);
bool rt_api_create_strands(RtApi *api);
uint32_t rt_api_run(RtApi *api, uint32_t steps);
bool rt_api_finish(RtApi *api, uint64_t limit);
void rt_api_stop(RtApi *api);
bool rt_api_restart(RtApi *api, bool afresh);
void rt_api_shutdown(RtApi *api);

uint32_t rt_api_count(RtApi *api, StrandSet set);
uint64_t rt_api_num_steps(RtApi *api);

bool rt_api_any_errors(RtApi *api);
char *rt_api_get_errors(RtApi *api);
char *rt_api_get_warnings(RtApi *api);

void rt_api_set_verbose(RtApi *api, bool mode);
bool rt_api_get_verbose(RtApi *api);
bool rt_api_set_printer_cb(RtApi *api, bool (*printer)(void *, char *), void *data);
uint32_t rt_api_get_num_cores(RtApi *api);
uint32_t rt_api_get_num_workers(RtApi *api);
bool rt_api_set_num_workers(RtApi *api, uint32_t workers);
bool rt_api_set_device(RtApi *api, const char *device);
bool rt_api_set_max_turns(RtApi *api, uint32_t turns);
bool rt_api_set_space(RtApi *api, const char *space);
bool rt_api_set_like(RtApi *api, const char *image);

/* `items` is a flat array of bools, ints, reals or C strings. */
bool rt_api_set_value(RtApi *api, int input, const void *items);
void rt_api_get_value(RtApi *api, int input, void *items);
size_t rt_api_get_size(RtApi *api, int input);
bool rt_api_set_file(RtApi *api, int input, const char *path);
bool rt_api_set_nrrd(RtApi *api, int input, const void *nrrd);

/* `lengths` is used only for strands' dynamic sequences. */
bool rt_api_get_nrrd(RtApi *api, int output, bool snapshot, void *lengths, void *data);

/* The parameters of set_image and its kin. */
typedef struct {
    const void *data;
    const char *type;
    const int64_t *sizes, *strides;
    const double *affine;
    const char *space;
    double unit;
    bool lent, in_volume; /* the second, if the affine has three rows whatever the dimension */
} ApiImage;

/* For bindings to other languages: inputs and outputs by name, in plain memory. */
bool rt_api_set_image(RtApi *api, const char *name, const ApiImage *given);
bool rt_api_set_path(RtApi *api, const char *name, const char *path);
bool rt_api_set_sequence(RtApi *api, const char *name, const void *items, size_t length);
const char *rt_api_peek_image(RtApi *api, const char *name, const char *path, int64_t *count);
bool rt_api_view_output(RtApi *api, const char *name, bool snapshot, int64_t *sizes,
                        const int32_t **lengths, const void **data);
void *rt_api_take_output(RtApi *api, const char *name, int64_t *sizes, const int32_t **lengths,
                         void **data);
void rt_api_free_output(void *memory);
int rt_api_get_grid(RtApi *api, const char *name, double *affine, const char **space);
bool rt_api_get_volume(RtApi *api, const char *name, double *affine, double *unit);

#endif
