/* opt/release.c: have the runtime free the images that nothing can reach.
 *
 * Needs: to come after every pass that moves or copies code.
 * Gives: a KEEP_IMAGES of the live images before each instruction that makes one, and one of none
 *        at the end of the initialization, when only the globals can hold an image.
 * Why:   a filter of a thousand steps should hold two images. */
#include "opt/opt.h"
#include "simple/edit.h"

/* Few images are live at once, so a list serves as a set. */
typedef struct {
    Program *program;
    Values images;
    const Block *beyond; /* or NULL: the images defined within this block are left out */
} Live;

static void add(Value **use, void *context)
{
    Live *live = context;
    Value *v = *use;
    if (v->type != TY_IMAGE || value_is_literal(v) ||
        (live->beyond && block_contains(live->beyond, value_block(v))))
        return;
    FOR_EACH (known, live->images)
        if (known == v)
            return;
    LIST_PUSH(live->program->arena, live->images, v);
}

static void add_all(Live *live, const Values *values)
{
    for (int i = 0; i < values->count; i++)
        add(&values->items[i], live);
}

static void drop_results(Live *live, const Inst *inst)
{
    for (int i = live->images.count - 1; i >= 0; i--)
        if (live->images.items[i]->def == inst)
            LIST_REMOVE(live->images, i);
}

/* Walks backward, from the images that are live after the block to those that are before it. */
static Values release_in(Program *p, Block *block, const Values *after)
{
    Live live = {.program = p};
    add_all(&live, after);
    if (block->owner && block->owner->op == OP_LOOP) { /* what the next turn takes from outside */
        live.beyond = block;
        ir_visit_uses_from(block, block->first, add, &live);
        live.beyond = NULL;
    }
    add_all(&live, &block->yields);
    for (Inst *inst = block->last; inst; inst = inst->previous) {
        drop_results(&live, inst);
        Values inner[2] = {0};
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            inner[i] = release_in(p, inst->blocks[i], &live.images);
        live.beyond = inst->blocks[0]; /* a loop's parameters */
        add_all(&live, &inner[0]);
        add_all(&live, &inner[1]);
        live.beyond = NULL;
        add_all(&live, &inst->args);
        if (inst_makes_image(inst)) {
            Builder b = ir_before(p, inst);
            ir_emit(&b, OP_KEEP_IMAGES, live.images.count, live.images.items);
        }
    }
    return live.images;
}

void opt_release_images(Program *p)
{
    Block *body = p->initialize->body;
    release_in(p, body, &(Values){0});
    Builder end = ir_at_end(p, body, p->initialize->at);
    if (block_uses(body, OP_KEEP_IMAGES))
        ir_emit(&end, OP_KEEP_IMAGES, 0, NULL);
}
