/* runtime/mpi/cluster.h: messages among the processes of a run. Only this file's code calls MPI.
 *
 * Every function is collective, and is called on the host within a guard. Each begins with a roll
 * call, and so does leaving; so a process may fail at any point, and the others then abandon the
 * run instead of waiting for it. Process 0 is the leader. */
#ifndef RUNTIME_MPI_CLUSTER_H
#define RUNTIME_MPI_CLUSTER_H

#include "runtime/state.h"

#include <mpi.h>

typedef struct {
    RtWorld *world;
    int rank, size;
    MPI_Comm comm;
    bool joined, started_mpi;
    bool broken; /* some process has left */

    Bytes *outgoing, *incoming; /* by process */
    Bytes gathered, sizes, requests;

    MPI_Request vote;
    uint64_t my_vote[2], votes[2]; /* a number, and whether the voter has finished */
} Cluster;

/* Whether a launcher such as mpirun started this process, or its client has started MPI. */
bool cluster_is_launched(void);

/* `cluster` is zero. Leave it even if this jumps. */
void cluster_join(Cluster *cluster, RtWorld *world);
void cluster_leave(Cluster *cluster);

/* Every process's `size` bytes, by rank. They last until the next call. */
const void *cluster_gather(Cluster *cluster, const void *mine, size_t size);

/* The same for the `count` processes on this machine. */
const void *cluster_gather_locally(Cluster *cluster, const void *mine, size_t size, int *count);

/* Each process's outgoing[p] becomes process p's incoming[rank], and is emptied. */
void cluster_exchange(Cluster *cluster);

/* Each process has filled its own range of `data`. The leader gets them all, and so may everyone.
 */
void cluster_share(Cluster *cluster, void *data, size_t from, size_t to, bool with_everyone);

/* A running vote for the least number, among processes that are busy for different times. Polling
 * never waits, and may give an old result; ending waits until all have ended. */
void cluster_begin_vote(Cluster *cluster);
uint64_t cluster_poll_vote(Cluster *cluster, uint64_t mine);
void cluster_end_vote(Cluster *cluster, uint64_t mine);

#endif
