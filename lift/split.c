/* lift/split.c: cut the initialization in two, around the loads.
 * Gives: in `before_load`, each outermost instruction of `initialize` that needs no file and
 *        follows no effect that does. What the rest needs of its values passes through globals. */
#include "lift/lift.h"
#include "lift/remarks.h"
#include "lift/site.h"
#include "lift/stages.h"

typedef struct {
    Program *program;
    Insts early;
    Site site;       /* the end of `before_load` */
    ValueMap copies; /* of the values that have gone there */
    ValueMap reads;  /* how `initialize` now gets them */
} Splitter;

static void explain(Splitter *s, const Inst *inst, Stage stage)
{
    Program *p = s->program;
    const Topic topic = stage <= STAGE_BEFORE_LOAD ? TOPIC_BEFORE_LOAD : TOPIC_AFTER_LOAD;
    if (inst->op == OP_PRINT)
        diag_remark(p->compiler, topic, inst->at, "`%s` runs",
                    source_excerpt(p->compiler, inst->at));
    if (inst->op != OP_STORE || stage == STAGE_STATIC)
        return;
    const Global *global = inst->attr.global;
    const char *name = variable_name(p, global->name);
    if (name)
        diag_remark(p->compiler, topic, global->at, "`%s` is %s", name,
                    global->type == TY_IMAGE && !image_is_computed(inst_arg(inst, 0)) ? "loaded"
                                                                                      : "computed");
}

static void sort(Inst *inst, Stage stage, void *context)
{
    Splitter *s = context;
    if (stage <= STAGE_BEFORE_LOAD)
        LIST_PUSH(s->program->arena, s->early, inst);
    explain(s, inst, stage);
}

static void read_from_globals(Value **use, void *context)
{
    Splitter *s = context;
    Value *v = *use;
    Value *copy = value_map_get(&s->copies, v);
    if (copy == v)
        return;
    if (value_map_get(&s->reads, v) == v)
        value_map_set(
            s->program, &s->reads, v,
            read_on_entry(s->program, s->program->initialize, site_global(&s->site, copy)));
    *use = value_map_get(&s->reads, v);
}

void lift_split(Program *p)
{
    Splitter s = {.program = p};
    stages_of_globals(p, sort, &s);
    if (s.early.count == 0)
        return;
    p->before_load = ir_new_function(p, FUNCTION_GLOBAL, "before_load", p->initialize->at);
    Builder end = ir_at_end(p, p->before_load->body, p->initialize->at);
    FOR_EACH (inst, s.early) {
        ir_copy(&end, inst, &s.copies);
        ir_remove(inst);
    }
    site_open(&s.site, p, p->before_load, NULL);
    FOR_EACH_INST (inst, p->initialize->body)
        ir_visit_uses(inst, read_from_globals, &s);
}
