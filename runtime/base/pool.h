/* runtime/base/pool.h: threads that share out numbered tasks.
 *
 * The caller is worker 0 and works too. Helpers start when a job first has tasks for them, and
 * last until pool_rest. They spin briefly between jobs, so that short super-steps are cheap, and a
 * job never waits for a helper that has not joined it. */
#ifndef RUNTIME_BASE_POOL_H
#define RUNTIME_BASE_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Pool Pool;

/* Returning false means that no later task need start. */
typedef bool PoolTask(void *context, int worker, int64_t index);

typedef struct {
    PoolTask *task;
    void *context;
    int64_t count;
    int workers;
    /* Tasks start in order. Otherwise each worker begins with its own share, the same from job to
     * job and so still in its cache, and then helps with the others'. */
    bool in_order;
    void (*pulse)(void *context); /* or NULL: called now and then while worker 0 waits */
} PoolJob;

Pool *pool_create(int most_workers); /* NULL if memory runs out */
void pool_run(Pool *pool, const PoolJob *job);
void pool_rest(Pool *pool);
void pool_destroy(Pool *pool); /* NULL is allowed */

/* pthread_cond_wait for no longer than the time between pulses. */
void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);

#endif
