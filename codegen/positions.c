/* codegen/positions.c: a short way to the position of a probe in a stage.
 *
 * From a sample's indices to the world, through a map of the program's own and on to another
 * image's indices is some fifty operations in a chain, which is a third of the work of resampling.
 * Where the whole is affine, two for each axis do, and differ only by rounding. */
#include "codegen/affine.h"
#include "codegen/expand.h"

typedef struct {
    Affinity affinity;
    Value *place[2]; /* the sample's column and row in its tile, as reals */
    Table shortened; /* by coordinate, so that probes at one position stay so */
} Shortener;

static Value *shortened(Shortener *s, Value *coordinate)
{
    Builder *top = &s->affinity.top;
    const Affine *form = affine_form(&s->affinity, coordinate);
    Value **x = (Value **)value_place(top->program->arena, &s->shortened, coordinate);
    if (!form || form->may_wrap)
        return coordinate;
    if (*x)
        return *x;
    *x = affine_start(&s->affinity, form, TY_REAL);
    for (int axis = 1; axis >= 0; axis--)
        if (form->step[axis])
            *x = IR_OP(top, OP_FMA, form->step[axis], s->place[axis], *x);
    return *x;
}

/* Without a border control, the last bit can decide whether a probe is outside. */
static void shorten(Inst *probe, void *shortener)
{
    const ProbeInfo *info = &probe->attr.probe;
    if (probe->op != OP_PROBE || info->interior || info->leaf.border == BORDER_NONE)
        return;
    for (int axis = 0; axis < info->dim; axis++)
        probe->args.items[1 + axis] = shortened(shortener, inst_arg(probe, 1 + axis));
}

/* Strands that run as a stage keep the positions that they would have had. */
void shorten_positions(Program *p)
{
    FOR_EACH (f, p->functions) {
        if (f->kind != FUNCTION_STAGE || f->stage->attr.stage.sink == SINK_OUTPUTS ||
            !block_uses(f->body, OP_PROBE))
            continue;
        Shortener s = {.affinity = affinity_of(p, f)};
        for (int axis = 0; axis < 2; axis++) {
            Value *index = f->body->params.items[axis];
            Value *first = affine_form(&s.affinity, index)->first;
            Builder *top = &s.affinity.top;
            s.place[axis] = IR_OP(top, OP_TO_REAL, IR_OP(top, OP_SUB, index, first));
        }
        block_walk(f->body, shorten, &s);
    }
}
