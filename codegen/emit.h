/* codegen/emit.h: the emitter's state, and what its files offer each other.
 *
 * A value that varies is a vector with a lane for each strand, and any other is a scalar. So one
 * emitter serves packets, global code, in which nothing varies, and OpenCL's work-items. */
#ifndef CODEGEN_EMIT_H
#define CODEGEN_EMIT_H

#include "codegen/writer.h"
#include "simple/build.h"

typedef struct Kernels Kernels;

typedef struct {
    Writer out;
    Program *p;
    Kernels *kernels; /* NULL unless this is OpenCL C */
    bool packets;     /* the function being written runs a packet of strands */
    const char *live; /* if so, the mask of the lanes that reach this point */
    const char *row;  /* the strand's row, for the runtime's services */
    bool by_lane;     /* inside a loop over lanes, where operands are single values */
    bool *early;      /* by value id: computed once, before the function's loop over packets */
    int line;         /* the source line last noted */
    int masks;        /* how many masks and arrays have been named */
    int patches;      /* how many the stage has been given buffers for */
    Table names;      /* by Function */
    Table grids;      /* their names, by the image and how it is read */
    Table pieces;     /* by Block, those that have been written as functions */
    Table borrowed;   /* by name, the variables that the piece being written has from its caller */
    Table written;    /* the literals, helpers and grids that have been defined */
} Emitter;

#define FORMAT(e, ...) arena_format((e)->p->arena, __VA_ARGS__)

static inline int line_of(const Emitter *e, const Inst *inst)
{
    return source_line(e->p->compiler, inst->at);
}

static inline bool strands_run_on_device(const Program *p)
{
    return p->compiler->settings.target == TARGET_OPENCL;
}

/* Whether the engine calls it on strands: `create`, a method, a reducer or a stage. */
static inline bool is_strand_code(const Function *f)
{
    return f->kind != FUNCTION_GLOBAL && f->kind != FUNCTION_HELPER;
}

static inline bool is_early(const Emitter *e, const Inst *inst)
{
    return inst->results.count && e->early[inst_result(inst)->id];
}

static inline bool has_grid(const Inst *inst)
{
    return inst->op == OP_IN_PLACE || inst->op == OP_CORNERS || inst->op == OP_STENCIL;
}

static inline bool has_early_grid(const Emitter *e, const Inst *inst)
{
    return has_grid(inst) && e->early[inst_arg(inst, 0)->id];
}

static inline bool has_patience(const Inst *inst)
{
    return inst->op == OP_BLOCK_BYTE && inst_result(inst)->varying;
}

static inline const char *patience_name(Emitter *e, const Inst *inst)
{
    return FORMAT(e, "patience%d", inst_result(inst)->id);
}

/* ---- operands.c ---- */

/* The C type of one such value, which is also the prefix of its operations' names. */
const char *scalar_type(ValueType type);
const char *c_type(Emitter *e, ValueType type, bool varying);
const char *c_type_of(Emitter *e, const Value *v);

/* The enumerators, as C. */
const char *type_constant(ValueType type);
const char *probe_constant(Emitter *e, const RtProbe *probe);
const char *border_constant(Border border);
const char *kernel_constant(Kernel kernel);

const char *real_literal(Emitter *e, double real);

/* The value as it is held; in a loop over lanes, the current lane's. */
const char *operand(Emitter *e, const Value *v);
const char *arg(Emitter *e, const Inst *inst, int i);

/* The value as a vector if `varying`, even if all lanes share it. */
const char *operand_as(Emitter *e, const Value *v, bool varying);

/* Operands `from` onward, joined by commas. */
const char *operands_as(Emitter *e, const Inst *inst, int from, bool varying);

/* The `dim` operands from `first` on, with zeros for the axes that they lack. */
const char *position(Emitter *e, const Inst *inst, int first, int dim);

/* An array for the next line to pass to a function. */
const char *array_operand(Emitter *e, const char *type, const char *items);

/* `const TYPE name = expression;` */
void emit_definition(Emitter *e, const Value *v, const char *expression);

/* Define each result as the item of the array that is in its place. */
void define_results(Emitter *e, const Inst *inst, const char *array);

/* A variable that later lines assign. */
void emit_declaration(Emitter *e, const Value *v);

/* ---- instructions.c ---- */

void emit_inst(Emitter *e, const Inst *inst);
bool reads_neighbour_in_turn(const Inst *inst); /* and so names a local of its SPHERE's */

/* Operands `from` onward, as an array of RtCell. */
const char *cells_of(Emitter *e, const Inst *inst, int from);

/* What is written between these two runs once for each live lane, or just once outside packets. */
void open_lanes(Emitter *e, const char *mask);
void close_lanes(Emitter *e);

/* ---- control.c ---- */

void emit_block(Emitter *e, const Block *block);
void emit_if(Emitter *e, const Inst *branch);
void emit_loop(Emitter *e, const Inst *loop);

/* Give the block's parameters from `first` on its yields from `first` on, all at once, in the
 * lanes of `mask`, or in all if that is NULL. */
void emit_next_turn(Emitter *e, const Block *block, int first, const char *mask);

/* ---- probes.c ---- */

void emit_corners(Emitter *e, const Inst *inst);
void emit_stencil(Emitter *e, const Inst *inst);
void emit_fetch(Emitter *e, const Inst *inst);
void emit_packed(Emitter *e, const Inst *inst);
void emit_unpack(Emitter *e, const Inst *inst);
void emit_columns(Emitter *e, const Inst *inst);
void emit_probe_any(Emitter *e, const Inst *inst);
void emit_in_place(Emitter *e, const Inst *inst);

/* For an instruction that has_grid. Sites that read one early image alike share one. */
const char *grid_name(Emitter *e, const Inst *inst);
void define_grid(Emitter *e, const Inst *inst); /* unless it already is */

/* Ask for padded copies of the images whose borders strand code may reach. */
void emit_padding(Emitter *e);

/* ---- functions.c ---- */

const char *function_name(Emitter *e, const Function *f, bool packets);

/* True only the first time that it is asked of a C name. */
bool is_new(Emitter *e, const char *name);

/* Define what the function refers to, analyse it, and open it with this head. */
void open_function(Emitter *e, Function *f, bool packets, const char *head);
void emit_routine(Emitter *e, Function *f);

/* How a helper or a piece knows its packet. */
#define PACKET_PARAMS "RtWorker *w, const RtBatch *batch, vstrand rows, vflag live"

/* ---- pieces.c ---- */

/* If the function is long, write some of its blocks as functions, for emit_block to call. */
void emit_pieces(Emitter *e, Function *f);
bool emit_call_if_piece(Emitter *e, const Block *block);

/* How the function being written reaches a C variable, which may be its caller's. */
const char *variable(Emitter *e, const char *name);

/* ---- methods.c ---- */

void emit_method(Emitter *e, Function *f);

/* ---- stages.c ---- */

void emit_stage(Emitter *e, Function *f);
void emit_stage_params(Emitter *e, const Function *f); /* those that hold still in a tile */
void emit_patch_inst(Emitter *e, const Inst *inst);
void emit_run_stage(Emitter *e, const Inst *inst);

/* ---- tables.c ---- */

const char *type_initializer(Emitter *e, const RtType *type);
void emit_program_table(Emitter *e);

#endif
