/* simple/calculus/cluster.h: where the code of derivatives goes. Private to this folder.
 *
 * An original instruction and all that is derived from it, to any order, stand together as a
 * cluster that only ever grows at its end. So a derivative comes after the derivatives of its
 * operands and before every user of the original, and a term may reuse any in its own cluster. */
#ifndef SIMPLE_CALCULUS_CLUSTER_H
#define SIMPLE_CALCULUS_CLUSTER_H

#include "simple/build.h"

typedef struct {
    Inst *original, *last;
    int order; /* the most times that the original has been differentiated */
} Cluster;

typedef struct {
    Program *program;
    Table members; /* by instruction */
    Table terms;   /* by cluster, primitive and operands */
    LIST(Cluster *) all;
} Clusters;

/* The place for the terms of one instruction's derivative. */
typedef struct {
    Clusters *clusters;
    Cluster *cluster;
    int order; /* of the terms */
} Site;

Site cluster_site(Clusters *clusters, Inst *inst);

/* The one value in the cluster with this primitive, operands and `probe` (which may be NULL). */
Value *cluster_term(Site *s, Op op, int count, Value *const *args, const ProbeInfo *probe);

#define TERM(s, op, ...)                                                    \
    cluster_term(s, op, sizeof((Value *[]){__VA_ARGS__}) / sizeof(Value *), \
                 (Value *[]){__VA_ARGS__}, NULL)

#endif
