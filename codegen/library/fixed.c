/* codegen/library/fixed.c: the functions that every library has. */
#include "codegen/library/interface.h"

#define NAMED(text) (&(const CType){C_NAMED, .name = (text)})
#define CONST(type) (&(const CType){C_CONST, .of = (type)})
#define POINTER(type) (&(const CType){C_POINTER, .of = (type)})

const CType c_void = {C_NAMED, .name = "void"};
const CType c_bool = {C_NAMED, .name = "bool"};
const CType c_size = {C_NAMED, .name = "size_t"};
const CType c_chars = {C_POINTER, .of = NAMED("char")};
const CType c_string = {C_POINTER, .of = CONST(NAMED("char"))};
const CType c_world = {C_POINTER, .of = &(const CType){.kind = C_WORLD}};

static const CType u32 = {C_NAMED, .name = "uint32_t"};
static const CType u64 = {C_NAMED, .name = "uint64_t"};
static const CType i64 = {C_NAMED, .name = "int64_t"};
static const CType f64 = {C_NAMED, .name = "double"};
static const CType anything = {C_POINTER, .of = &c_void};
static const CType memory = {C_POINTER, .of = CONST(&c_void)};
static const CType printer = {C_CALLBACK, .of = &c_bool,
                              .params =
                                  (const CParam[]){{"data", &anything}, {"text", &c_chars}, {0}}};

/* clang-format off */
#define W {"wrld", &c_world}
#define NAME {"name", &c_string}
#define IMAGE_PARAMS \
    W, NAME, {"data", &memory}, {"type", &c_string}, {"sizes", POINTER(CONST(&i64))}, \
    {"strides", POINTER(CONST(&i64))}, {"affine", POINTER(CONST(&f64))}, {"space", &c_string}
#define SET_IMAGE(more) \
    "rt_api_set_image(wrld, name, &(ApiImage){data, type, sizes, strides, affine, space, " more "})"
#define AFFINE {"affine", &(const CType){C_ARRAY, .of = &f64, .size = 12}}
#define OUTPUT_SHAPE \
    {"sizes", &(const CType){C_ARRAY, .of = &i64, .size = 17}}, \
    {"lengths", POINTER(POINTER(CONST(NAMED("int32_t"))))}

const FixedFunction fixed_functions[] = {
    {GROUP_STANDARD, "new_world", "func",
     {"new_world", &c_world, {{0}}, "rt_api_new_world(&program)"}},
    {GROUP_STANDARD, "init_world", "func",
     {"init_world", &c_bool, {W}, "rt_api_init_world(wrld)"}},
    {GROUP_STANDARD, "create_strands", "func",
     {"create_strands", &c_bool, {W}, "rt_api_create_strands(wrld)"}},
    {GROUP_STANDARD, "run", "func",
     {"run", &u32, {W, {"maxNSteps", &u32}}, "rt_api_run(wrld, maxNSteps)"}},
    {GROUP_STANDARD, "shutdown", "func",
     {"shutdown", &c_void, {W}, "rt_api_shutdown(wrld)"}},
    {GROUP_STANDARD, "num_strands", "get",
     {"num_strands", &u32, {W}, "rt_api_count(wrld, SET_ALL)"}},
    {GROUP_STANDARD, "num_active_strands", "get",
     {"num_active_strands", &u32, {W}, "rt_api_count(wrld, SET_ACTIVE)"}},
    {GROUP_STANDARD, "num_stable_strands", "get",
     {"num_stable_strands", &u32, {W}, "rt_api_count(wrld, SET_STABLE)"}},
    {GROUP_STANDARD, "any_errors", "get",
     {"any_errors", &c_bool, {W}, "rt_api_any_errors(wrld)"}},
    {GROUP_STANDARD, "get_errors", "get",
     {"get_errors", &c_chars, {W}, "rt_api_get_errors(wrld)"}},
    {GROUP_STANDARD, "verbose", "get",
     {"get_verbose", &c_bool, {W}, "rt_api_get_verbose(wrld)"}},
    {GROUP_STANDARD, "verbose", "set",
     {"set_verbose", &c_void, {W, {"mode", &c_bool}}, "rt_api_set_verbose(wrld, mode)"}},
    {GROUP_STANDARD, "printer_cb", "set",
     {"set_printer_cb", &c_bool, {W, {"pr", &printer}, {"data", &anything}},
      "rt_api_set_printer_cb(wrld, pr, data)"}},

    {GROUP_PARALLEL, .function = {"get_num_cores", &u32, {W}, "rt_api_get_num_cores(wrld)"}},
    {GROUP_PARALLEL, .function = {"get_num_workers", &u32, {W}, "rt_api_get_num_workers(wrld)"}},
    {GROUP_PARALLEL, .function = {"set_num_workers", &c_bool, {W, {"nWorkers", &u32}},
                                  "rt_api_set_num_workers(wrld, nWorkers)"}},

    {GROUP_EXTRA, .function = {"describe", &c_string, {{0}}, "description"}},
    {GROUP_EXTRA, .function = {"finish", &c_bool, {W, {"limit", &u64}},
                               "rt_api_finish(wrld, limit)"}},
    {GROUP_EXTRA, .function = {"stop", &c_void, {W}, "rt_api_stop(wrld)"}},
    {GROUP_EXTRA, .function = {"restart", &c_bool, {W}, "rt_api_restart(wrld, false)"}},
    {GROUP_EXTRA, .function = {"reset", &c_bool, {W}, "rt_api_restart(wrld, true)"}},
    {GROUP_EXTRA, .function = {"num_steps", &u64, {W}, "rt_api_num_steps(wrld)"}},
    {GROUP_EXTRA, .function = {"get_warnings", &c_chars, {W}, "rt_api_get_warnings(wrld)"}},
    {GROUP_EXTRA, .function = {"set_device", &c_bool, {W, {"device", &c_string}},
                               "rt_api_set_device(wrld, device)"}},
    {GROUP_EXTRA, .function = {"set_max_turns", &c_bool, {W, {"turns", &u32}},
                               "rt_api_set_max_turns(wrld, turns)"}},
    {GROUP_EXTRA, .function = {"set_space", &c_bool, {W, {"space", &c_string}},
                               "rt_api_set_space(wrld, space)"}},
    {GROUP_EXTRA, .function = {"set_like", &c_bool, {W, {"image", &c_string}},
                               "rt_api_set_like(wrld, image)"}},
    {GROUP_EXTRA, .function = {"set_image", &c_bool, {IMAGE_PARAMS}, SET_IMAGE("0, false, false")}},
    {GROUP_EXTRA, .function = {"lend_image", &c_bool, {IMAGE_PARAMS}, SET_IMAGE("0, true, false")}},
    {GROUP_EXTRA, .function = {"set_volume", &c_bool,
                               {IMAGE_PARAMS, {"unit", &f64}, {"lend", &c_bool}},
                               SET_IMAGE("unit, lend, true")}},
    {GROUP_EXTRA, .function = {
        "set_sequence", &c_bool, {W, NAME, {"items", &memory}, {"length", &c_size}},
        "rt_api_set_sequence(wrld, name, items, length)"}},
    {GROUP_EXTRA, .function = {"set_path", &c_bool, {W, NAME, {"path", &c_string}},
                               "rt_api_set_path(wrld, name, path)"}},
    {GROUP_EXTRA, .function = {
        "peek_image", &c_string, {W, NAME, {"path", &c_string}, {"count", POINTER(&i64)}},
        "rt_api_peek_image(wrld, name, path, count)"}},
    {GROUP_EXTRA, .function = {
        "view_output", &c_bool,
        {W, NAME, {"snapshot", &c_bool}, OUTPUT_SHAPE, {"data", POINTER(&memory)}},
        "rt_api_view_output(wrld, name, snapshot, sizes, lengths, data)"}},
    {GROUP_EXTRA, .function = {
        "take_output", &anything, {W, NAME, OUTPUT_SHAPE, {"data", POINTER(&anything)}},
        "rt_api_take_output(wrld, name, sizes, lengths, data)"}},
    {GROUP_EXTRA, .function = {"free_output", &c_void, {{"taken", &anything}},
                               "rt_api_free_output(taken)"}},
    {GROUP_EXTRA, .function = {"get_grid", NAMED("int"),
                               {W, NAME, AFFINE, {"space", POINTER(&c_string)}},
                               "rt_api_get_grid(wrld, name, affine, space)"}},
    {GROUP_EXTRA, .function = {"get_volume", &c_bool, {W, NAME, AFFINE, {"unit", POINTER(&f64)}},
                               "rt_api_get_volume(wrld, name, affine, unit)"}},
    {0},
};
/* clang-format on */
