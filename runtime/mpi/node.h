/* runtime/mpi/node.h: one process's part of a run over MPI.
 *
 * Each process runs all the global code, and runs its own strands as the CPU engine would.
 * Text, outputs and neighbours are ordered by id, which is list order in the whole run, so nothing
 * depends on which process holds a strand. */
#ifndef RUNTIME_MPI_NODE_H
#define RUNTIME_MPI_NODE_H

#include "runtime/cpu/cpu.h"
#include "runtime/mpi/cluster.h"

typedef struct {
    Cpu cpu; /* first, for the entries that the two engines share */
    Cluster cluster;
    double next_poll; /* in seconds */
    int64_t updates;  /* of all processes, since the strands were last shared out */

    Bytes spans, byte_spans, merged, cursors; /* gather.c */
    Bytes rows;                               /* those to be sent */
    Bytes samples, cuts, owners;              /* partition.c */

    /* border.c */
    Box home;        /* holds this process's strands */
    Bytes groups;    /* a Box for each few of them */
    Bytes bands;     /* and for each few groups */
    Box busy;        /* holds those that are active */
    Box known;       /* every strand within it is visible here */
    double overhang; /* how far beyond `busy` queries have lately reached */
    Bytes *backup;   /* by column: what a step can change in live rows and others cannot see */
} Node;

/* ---- Collecting at the leader (gather.c) ---- */

void gather_text(Node *node);

/* Set `spans` from the store's rows in `set`. */
void span_stored_strands(Node *node, StrandSet set);

/* `data` has `size` bytes for each strand in `spans`; at the leader it then has everyone's. */
void gather_values(Node *node, Bytes *data, size_t size);
void gather_output(Node *node, int output);

/* ---- Sending strands (rows.c) ---- */

/* Put some of the store's rows in the message for `process`. */
void pack_rows(Node *node, int process, const int32_t *rows, int32_t count, bool only_shared);

/* Exchange those messages, and add what comes to the end of the store. The other columns of rows
 * that are `only_shared` are not set. */
void receive_rows(Node *node, bool only_shared);

/* ---- Sharing out the strands (partition.c) ---- */

void rebalance(Node *node);

/* ---- Neighbours in other processes (border.c) ----
 * Nothing bounds a query in advance, so a step is run on a guess at what it will need. If a query
 * reaches farther in any process, all undo the step and run it again knowing more. */

void border_begin_step(Node *node);
void border_publish(Node *node); /* in place of cpu_publish */
bool border_was_enough(Node *node);
void border_undo_step(Node *node, int attempts);

static inline void node_position(const Node *node, int32_t row, double *point)
{
    const RtProgram *program = node->cpu.world->program;
    for (int axis = 0; axis < MAX_DIM; axis++)
        point[axis] =
            axis >= program->strand.position_dim
                ? 0
                : real_value(node->cpu.store.columns[program->strand.position_columns[axis]].data,
                             program->use_double, row);
}

#endif
