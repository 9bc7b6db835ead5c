#include "runtime/mpi/cluster.h"

#include <stdlib.h>

enum { LARGEST_MESSAGE = 1 << 30, LARGEST_LAST_WORDS = 4096 };

bool cluster_is_launched(void)
{
    /* Starting MPI alone takes a good part of a second, and may need a daemon. */
    int started;
    MPI_Initialized(&started);
    return started || getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_RANK") || getenv("PMIX_RANK");
}

void cluster_join(Cluster *cluster, RtWorld *world)
{
    int started, finished, threading;
    cluster->world = world;
    MPI_Finalized(&finished);
    if (finished)
        world_fail(world, 0, "MPI has been shut down");
    MPI_Initialized(&started);
    if (!started)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    cluster->started_mpi = !started;
    MPI_Comm_dup(MPI_COMM_WORLD, &cluster->comm);
    MPI_Comm_rank(cluster->comm, &cluster->rank);
    MPI_Comm_size(cluster->comm, &cluster->size);
    cluster->joined = true;
    cluster->outgoing = worker_calloc(&world->host, (size_t)cluster->size, sizeof(Bytes));
    cluster->incoming = worker_calloc(&world->host, (size_t)cluster->size, sizeof(Bytes));
}

/* ---- Leaving ---- */

/* Gives the first process that is leaving, or the cluster's size if none is. */
static int call_roll(Cluster *cluster, bool leaving)
{
    int mine = leaving ? cluster->rank : cluster->size, first;
    MPI_Allreduce(&mine, &first, 1, MPI_INT, MPI_MIN, cluster->comm);
    cluster->broken = first < cluster->size;
    return first;
}

static void check_all_present(Cluster *cluster)
{
    int leaver = call_roll(cluster, false);
    if (!cluster->broken)
        return;
    char words[LARGEST_LAST_WORDS + 1] = "";
    if (cluster->rank == 0)
        MPI_Recv(words, LARGEST_LAST_WORDS, MPI_CHAR, leaver, 0, cluster->comm, MPI_STATUS_IGNORE);
    world_fail(cluster->world, 0, "process %d of %d stopped%s%s", leaver, cluster->size,
               *words ? ": " : "", words);
}

/* The leader has nobody to tell; and when it stays, it listens to the first to leave. */
static void say_goodbye(Cluster *cluster)
{
    if (call_roll(cluster, true) != cluster->rank || cluster->rank == 0)
        return;
    const Bytes *errors = &cluster->world->errors;
    size_t length = errors->size > 0 ? errors->size - 1 : 0; /* without the newline */
    MPI_Send(errors->data, length < LARGEST_LAST_WORDS ? (int)length : LARGEST_LAST_WORDS, MPI_CHAR,
             0, 0, cluster->comm);
}

void cluster_leave(Cluster *cluster)
{
    if (!cluster->joined)
        return;
    if (!cluster->broken)
        say_goodbye(cluster);
    MPI_Comm_free(&cluster->comm);
    if (cluster->started_mpi)
        MPI_Finalize();
    bytes_free_all(cluster->outgoing, (size_t)cluster->size);
    bytes_free_all(cluster->incoming, (size_t)cluster->size);
    bytes_free(&cluster->gathered);
    bytes_free(&cluster->sizes);
    bytes_free(&cluster->requests);
}

/* ---- Messages ----
 * Memory is found before a roll call, never between it and the messages that it guards. */

const void *cluster_gather_locally(Cluster *cluster, const void *mine, size_t size, int *count)
{
    void *all =
        worker_resize(&cluster->world->host, &cluster->gathered, size * (size_t)cluster->size);
    MPI_Comm local;
    check_all_present(cluster);
    MPI_Comm_split_type(cluster->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local);
    MPI_Comm_size(local, count);
    MPI_Allgather(mine, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, local);
    MPI_Comm_free(&local);
    return all;
}

const void *cluster_gather(Cluster *cluster, const void *mine, size_t size)
{
    void *all =
        worker_resize(&cluster->world->host, &cluster->gathered, size * (size_t)cluster->size);
    check_all_present(cluster);
    MPI_Allgather(mine, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, cluster->comm);
    return all;
}

/* Sizes each `incoming`, and gives the number of messages that will come and go. */
static size_t announce_sizes(Cluster *cluster)
{
    Worker *host = &cluster->world->host;
    uint64_t *out = worker_resize(host, &cluster->sizes, 2 * sizeof *out * (size_t)cluster->size);
    uint64_t *in = out + cluster->size;
    for (int p = 0; p < cluster->size; p++)
        out[p] = p == cluster->rank ? 0 : cluster->outgoing[p].size;
    check_all_present(cluster);
    MPI_Alltoall(out, 1, MPI_UINT64_T, in, 1, MPI_UINT64_T, cluster->comm);
    size_t messages = 0;
    for (int p = 0; p < cluster->size; p++) {
        worker_resize(host, &cluster->incoming[p], in[p]);
        messages += in[p] / LARGEST_MESSAGE + out[p] / LARGEST_MESSAGE + 2;
    }
    return messages;
}

static int piece_at(const Bytes *bytes, size_t at)
{
    return bytes->size - at < LARGEST_MESSAGE ? (int)(bytes->size - at) : LARGEST_MESSAGE;
}

void cluster_exchange(Cluster *cluster)
{
    MPI_Request *requests = worker_resize(&cluster->world->host, &cluster->requests,
                                          announce_sizes(cluster) * sizeof(MPI_Request));
    int count = 0;
    check_all_present(cluster);
    for (int p = 0; p < cluster->size; p++) {
        const Bytes *in = &cluster->incoming[p], *out = &cluster->outgoing[p];
        for (size_t at = 0; at < in->size; at += LARGEST_MESSAGE)
            MPI_Irecv((char *)in->data + at, piece_at(in, at), MPI_BYTE, p, 0, cluster->comm,
                      &requests[count++]);
        for (size_t at = 0; p != cluster->rank && at < out->size; at += LARGEST_MESSAGE)
            MPI_Isend((char *)out->data + at, piece_at(out, at), MPI_BYTE, p, 0, cluster->comm,
                      &requests[count++]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    bytes_swap(&cluster->incoming[cluster->rank], &cluster->outgoing[cluster->rank]);
    for (int p = 0; p < cluster->size; p++)
        cluster->outgoing[p].size = 0;
}

void cluster_share(Cluster *cluster, void *data, size_t from, size_t to, bool with_everyone)
{
    const size_t(*ranges)[2] = cluster_gather(cluster, (size_t[]){from, to}, sizeof *ranges);
    for (int p = 0; p < cluster->size; p++)
        for (size_t at = ranges[p][0]; at < ranges[p][1]; at += LARGEST_MESSAGE) {
            char *piece = (char *)data + at;
            const int size = piece_at(&(Bytes){.size = ranges[p][1]}, at);
            if (with_everyone)
                MPI_Bcast(piece, size, MPI_BYTE, p, cluster->comm);
            else if (p > 0 && cluster->rank == p)
                MPI_Send(piece, size, MPI_BYTE, 0, 0, cluster->comm);
            else if (p > 0 && cluster->rank == 0)
                MPI_Recv(piece, size, MPI_BYTE, p, 0, cluster->comm, MPI_STATUS_IGNORE);
        }
}

/* ---- Voting: one round after another, until a round in which all had finished ---- */

static void cast_vote(Cluster *cluster, uint64_t mine, bool finished)
{
    cluster->my_vote[0] = mine;
    cluster->my_vote[1] = finished;
    MPI_Iallreduce(cluster->my_vote, cluster->votes, 2, MPI_UINT64_T, MPI_MIN, cluster->comm,
                   &cluster->vote);
}

void cluster_begin_vote(Cluster *cluster)
{
    check_all_present(cluster);
    cast_vote(cluster, UINT64_MAX, false);
}

uint64_t cluster_poll_vote(Cluster *cluster, uint64_t mine)
{
    int counted;
    MPI_Test(&cluster->vote, &counted, MPI_STATUS_IGNORE);
    if (!counted)
        return mine;
    uint64_t least = cluster->votes[0];
    cast_vote(cluster, mine, false);
    return least;
}

void cluster_end_vote(Cluster *cluster, uint64_t mine)
{
    for (;;) {
        MPI_Wait(&cluster->vote, MPI_STATUS_IGNORE);
        if (cluster->votes[1])
            return;
        cast_vote(cluster, mine, true);
    }
}
