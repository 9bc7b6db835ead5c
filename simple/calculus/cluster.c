#include "simple/calculus/cluster.h"

#include "simple/edit.h"

typedef struct {
    Cluster *cluster;
    int order;
} Member;

static Member **member_place(Clusters *clusters, const Inst *inst)
{
    return (Member **)table_place(clusters->program->arena, &clusters->members, &inst,
                                  sizeof(Inst *));
}

static Member *new_member(Arena *arena, Cluster *cluster, int order)
{
    Member *member = NEW(arena, Member);
    *member = (Member){cluster, order};
    return member;
}

static Value **term_place(const Site *s, Op op, int count, Value *const *args,
                          const ProbeInfo *probe)
{
    enum { HEAD = 3 + MAX_DIM, FEW = 4 };
    Arena *arena = s->clusters->program->arena;
    int small[HEAD + FEW] = {0};
    int *key = count <= FEW ? small : NEW_ARRAY(arena, int, (size_t)(HEAD + count));
    key[0] = inst_result(s->cluster->original)->id;
    key[1] = (int)op;
    key[2] = count;
    if (probe) /* the probes of one cluster differ in nothing else */
        memcpy(key + 3, probe->leaf.order, sizeof probe->leaf.order);
    const bool swap = (prim_info[op].flags & COMMUTES) && args[1]->id < args[0]->id;
    for (int i = 0; i < count; i++)
        key[HEAD + i] = args[swap ? 1 - i : i]->id;
    return (Value **)table_place(arena, &s->clusters->terms, key,
                                 (size_t)(HEAD + count) * sizeof(int));
}

static Member *found_cluster(Clusters *clusters, Inst *inst)
{
    Arena *arena = clusters->program->arena;
    Cluster *cluster = NEW(arena, Cluster);
    *cluster = (Cluster){.original = inst, .last = inst};
    LIST_PUSH(arena, clusters->all, cluster);
    ir_resolve_all(&inst->args);
    const Site s = {clusters, cluster, 0};
    const ProbeInfo *probe =
        inst->op == OP_PROBE || inst->op == OP_VOXEL ? &inst->attr.probe : NULL;
    *term_place(&s, inst->op, inst->args.count, inst->args.items, probe) = inst_result(inst);
    return new_member(arena, cluster, 0);
}

Site cluster_site(Clusters *clusters, Inst *inst)
{
    Member **member = member_place(clusters, inst);
    if (!*member)
        *member = found_cluster(clusters, inst);
    const Site s = {clusters, (*member)->cluster, (*member)->order + 1};
    if (s.cluster->order < s.order)
        s.cluster->order = s.order;
    return s;
}

Value *cluster_term(Site *s, Op op, int count, Value *const *args, const ProbeInfo *probe)
{
    Value **term = term_place(s, op, count, args, probe);
    if (*term)
        return *term;
    Program *p = s->clusters->program;
    Builder b = ir_after(p, s->cluster->last);
    *term = ir_apply(&b, op, count, args);
    s->cluster->last = (*term)->def;
    if (probe)
        memcpy(&s->cluster->last->attr.probe, probe, sizeof *probe);
    *member_place(s->clusters, s->cluster->last) = new_member(p->arena, s->cluster, s->order);
    return *term;
}
