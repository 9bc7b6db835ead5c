#include "runtime/base/pool.h"

#include "runtime/base/bytes.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A waiting thread spins for about 20 microseconds, and then yields for a few hundred more. */
enum { SPINS = 1000, YIELDS = 500, PULSE_NANOSECONDS = 10000000 };

/* The gate holds the job's number, whether it may be joined, and how many helpers are in it. */
enum { GATE_INSIDE = (1 << 20) - 1, GATE_OPEN = 1 << 20, GATE_JOB = 1 << 21 };

typedef struct {
    _Alignas(CACHE_LINE) _Atomic int64_t next; /* of this worker's share of the tasks */
    int64_t end;
    Pool *pool;
    pthread_t thread;
} Seat;

struct Pool {
    PoolJob job;
    int shares;
    int started; /* workers, the caller included */
    _Atomic bool resting;
    _Atomic int sleepers;
    pthread_mutex_t lock;
    pthread_cond_t opened, emptied;
    _Alignas(CACHE_LINE) _Atomic uint64_t gate;
    Seat seats[];
};

Pool *pool_create(int most_workers)
{
    size_t size = sizeof(Pool) + (size_t)most_workers * sizeof(Seat);
    Pool *pool = aligned_alloc(CACHE_LINE, size);
    if (!pool)
        return NULL;
    memset(pool, 0, size);
    pool->started = 1;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->opened, NULL);
    pthread_cond_init(&pool->emptied, NULL);
    return pool;
}

void pool_destroy(Pool *pool)
{
    if (!pool)
        return;
    pthread_cond_destroy(&pool->emptied);
    pthread_cond_destroy(&pool->opened);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += PULSE_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_timedwait(condition, lock, &until);
}

/* Lets a little time pass. False once it would be better to sleep. */
static bool linger(int *turns)
{
    if (++*turns > SPINS + YIELDS)
        return false;
    if (*turns > SPINS)
        sched_yield();
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
    return true;
}

static void wake(Pool *pool, pthread_cond_t *condition)
{
    if (pool->sleepers == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(condition);
    pthread_mutex_unlock(&pool->lock);
}

static void work(Pool *pool, int worker)
{
    const PoolJob *job = &pool->job;
    for (int i = 0; i < pool->shares; i++) {
        Seat *share = &pool->seats[(worker + i) % pool->shares];
        while (atomic_load_explicit(&share->next, memory_order_relaxed) < share->end) {
            int64_t index = atomic_fetch_add_explicit(&share->next, 1, memory_order_relaxed);
            if (index < share->end && !job->task(job->context, worker, index))
                atomic_store_explicit(&share->next, share->end, memory_order_relaxed);
        }
    }
}

static bool is_new_job(uint64_t gate, uint64_t last_job)
{
    return (gate & GATE_OPEN) && gate / GATE_JOB != last_job;
}

/* Waits for a job after `*last_job`, and goes in. False when it is time to rest. */
static bool join_job(Pool *pool, uint64_t *last_job)
{
    for (int turns = 0; !pool->resting;) {
        uint64_t gate = pool->gate;
        if (is_new_job(gate, *last_job)) {
            if (!atomic_compare_exchange_weak(&pool->gate, &gate, gate + 1))
                continue;
            *last_job = gate / GATE_JOB;
            return true;
        }
        if (linger(&turns))
            continue;
        pthread_mutex_lock(&pool->lock);
        pool->sleepers++;
        if (!is_new_job(pool->gate, *last_job) && !pool->resting)
            pthread_cond_wait(&pool->opened, &pool->lock);
        pool->sleepers--;
        pthread_mutex_unlock(&pool->lock);
        turns = 0;
    }
    return false;
}

static void *help(void *argument)
{
    Seat *seat = argument;
    Pool *pool = seat->pool;
    int worker = (int)(seat - pool->seats);
    for (uint64_t last_job = 0; join_job(pool, &last_job);) {
        if (worker < pool->job.workers)
            work(pool, worker);
        if ((atomic_fetch_sub(&pool->gate, 1) & (GATE_OPEN | GATE_INSIDE)) == 1)
            wake(pool, &pool->emptied);
    }
    return NULL;
}

/* Helpers take no signals, which are the client's business. If the system will not give more
 * threads, those that there are do the work. */
static void start_helpers(Pool *pool, int workers)
{
    if (pool->started >= workers)
        return;
    sigset_t all, previous;
    sigfillset(&all);
    sigdelset(&all, SIGILL); /* a thread raises this itself; blocked, it would kill with no word */
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    for (; pool->started < workers; pool->started++) {
        Seat *seat = &pool->seats[pool->started];
        seat->pool = pool;
        if (pthread_create(&seat->thread, NULL, help, seat) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void close_job(Pool *pool)
{
    atomic_fetch_sub(&pool->gate, GATE_OPEN);
    for (int turns = 0; pool->gate & GATE_INSIDE;) {
        if (linger(&turns))
            continue;
        pthread_mutex_lock(&pool->lock);
        pool->sleepers++;
        if (pool->gate & GATE_INSIDE)
            wait_briefly(&pool->emptied, &pool->lock);
        pool->sleepers--;
        pthread_mutex_unlock(&pool->lock);
        if (pool->job.pulse)
            pool->job.pulse(pool->job.context);
    }
}

void pool_run(Pool *pool, const PoolJob *job)
{
    int workers = job->count < job->workers ? (int)job->count : job->workers;
    if (workers <= 1) {
        for (int64_t index = 0; index < job->count && job->task(job->context, 0, index); index++)
            continue;
        return;
    }
    pool->job = *job;
    pool->job.workers = workers;
    pool->shares = job->in_order ? 1 : workers;
    for (int i = 0; i < pool->shares; i++) {
        atomic_store_explicit(&pool->seats[i].next, job->count * i / pool->shares,
                              memory_order_relaxed);
        pool->seats[i].end = job->count * (i + 1) / pool->shares;
    }
    atomic_fetch_add(&pool->gate, GATE_JOB + GATE_OPEN);
    wake(pool, &pool->opened);
    start_helpers(pool, workers);
    work(pool, 0);
    close_job(pool);
}

void pool_rest(Pool *pool)
{
    pool->resting = true;
    wake(pool, &pool->opened);
    while (pool->started > 1)
        pthread_join(pool->seats[--pool->started].thread, NULL);
    pool->resting = false;
}
