/* eval/machine.h: evaluating Simple, at compile time or as the interpreter.
 *
 * A machine gives meaning to control flow and to pure primitives. Whatever touches globals, files,
 * samples or other strands goes to its host. At compile time the host may answer "unknown", and all
 * that depends on that answer is unknown too. */
#ifndef EVAL_MACHINE_H
#define EVAL_MACHINE_H

#include "runtime/services.h"
#include "simple/ir.h"

/* One value. Numbers are held wide, but wrapped or rounded to the program's precision. */
typedef struct {
    union {
        bool flag;
        int64_t integer; /* or a strand's row */
        double real;
        const RtSequence *sequence; /* or a string */
        const RtImage *image;
    };
    bool known;
} Datum;

#define DATUM(member, value) ((Datum){.member = (value), .known = true})
#define DATUM_UNKNOWN ((Datum){.known = false})
#define DATUM_ZERO DATUM(integer, 0) /* of any type: false, 0, empty or null */

typedef struct Machine Machine;

/* Carries out one instruction, whose operands may be unknown, and gives any result. At run
 * time it also sets a stage's results, and is given a loop after each turn that ends in alarm. */
typedef Datum MachineHost(Machine *m, const Inst *inst);

struct Machine {
    Program *program;
    MachineHost *host;
    void *context;    /* for the host */
    RtWorker *worker; /* whose heap holds sequences; NULL at compile time, when the arena does */
    Table *strings;   /* the string constants met so far, as sequences */
    Datum *values;    /* by Value.id. No function is recursive, so each value has one place */
    int64_t fuel;     /* the instructions that may still run, and the items that may be copied */
    bool stopped;     /* out of fuel, or halted by the host: nothing since has a meaning */
    bool incomplete;  /* an effect, or code that might have one, was left undone */
};

/* A machine for compile time, with every value unknown and no fuel. */
Machine machine_new(Program *p, MachineHost *host, void *context);

Datum machine_get(Machine *m, const Value *v);

static inline Datum machine_arg(Machine *m, const Inst *inst, int i)
{
    return machine_get(m, inst_arg(inst, i));
}

/* Sets the results of what it runs. The caller sets the block's parameters first. */
void machine_run_block(Machine *m, const Block *block);

/* At compile time: runs the instruction on fuel from `reserve`, and says whether that did all that
 * it would do at run time. If the fuel runs out, its results are unknown. */
bool machine_try(Machine *m, const Inst *inst, int64_t *reserve);

/* The most fuel that one loop or call may burn at compile time, and that one pass may. */
enum { FUEL_FOR_ONE = 1 << 20, FUEL_FOR_ALL = 1 << 22 };

/* The result of an instruction that has no block or callee to run. */
Datum machine_apply(Machine *m, const Inst *inst);

/* The constant with this value; NULL if it is unknown, or no constant can hold it. */
Value *datum_constant(Program *p, ValueType type, Datum datum);

/* An item of a column or of a sequence, laid out as the runtime has it. */
size_t datum_size(const Program *p, ValueType type);
Datum datum_load(const Program *p, ValueType type, const void *items, int64_t index);
void datum_store(const Program *p, ValueType type, void *items, int64_t index, Datum datum);

/* ---- Sequences and strings ---- */

const RtSequence *machine_string(Machine *m, const Value *constant);
Datum machine_item(Machine *m, const Inst *inst);
Datum machine_append(Machine *m, const Inst *inst);
Datum machine_concat(Machine *m, const Inst *inst);
Datum machine_replace(Machine *m, const Inst *inst);

/* Between the turns of a loop that `sweeps`. */
void machine_sweep(Machine *m, const Inst *loop, RtMark *mark);

#endif
