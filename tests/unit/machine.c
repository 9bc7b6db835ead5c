/* tests/unit/machine.c: the limits of cgroups, in made-up trees of files, and sharing cores. */
#include "runtime/base/machine.h"

#include <CUnit/Basic.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[] = "/tmp/diderot-machine-XXXXXX";

static void put(const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    CU_ASSERT_PTR_NOT_NULL_FATAL(file);
    fputs(text, file);
    fclose(file);
}

static void no_cgroup_is_no_limit(void)
{
    const Allowance found = find_allowance(root);
    CU_ASSERT(isinf(found.quota) && found.memory > 1 << 20 && found.memory < SIZE_MAX);
}

static void a_new_affinity_is_seen_at_once(void)
{
    const Allowance before = own_allowance();
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CU_ASSERT_FATAL(sched_setaffinity(0, sizeof one, &one) == 0);
    const Allowance after = own_allowance();
    CU_ASSERT(memcmp(after.cores, &one, sizeof one) == 0 && usable_cores(&after, &after, 1) == 1);
    CU_ASSERT(after.memory == find_allowance("").memory && after.quota == before.quota);
}

static void the_tightest_of_nested_groups_counts(void)
{
    put("proc/self/cgroup", "0::/jobs/a:b/step\n");
    put("proc/self/mountinfo", "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
                               "2 1 0:2 / /v\\0402 rw shared:9 - cgroup2 cgroup2 rw\n");
    put("v 2/jobs/cpu.max", "150000 100000\n");
    put("v 2/jobs/memory.max", "9000000\n");
    put("v 2/jobs/a:b/cpu.max", "100000 50000\n");
    put("v 2/jobs/a:b/memory.max", "7000000\n");
    put("v 2/jobs/a:b/step/cpu.max", "max 100000\n");
    put("v 2/jobs/a:b/step/memory.max", "max\n");
    put("v 2/jobs/other/memory.max", "1000\n");
    const Allowance found = find_allowance(root);
    CU_ASSERT(found.quota == 1.5 && found.memory == 7000000);

    put("proc/self/cgroup", "0::/jobs/other\n");
    CU_ASSERT_EQUAL(find_allowance(root).quota_group, found.quota_group);

    /* In a namespace of its own, a container's group is the top. */
    put("proc/self/cgroup", "0::/\n");
    put("v 2/memory.max", "5000000\n");
    CU_ASSERT_EQUAL(find_allowance(root).memory, 5000000);
}

static void version_1_in_a_container(void)
{
    put("proc/self/cgroup", "5:cpuset:/x\n4:memory:/box/1/job\n3:cpu,cpuacct:/box/1\n0::/\n");
    put("proc/self/mountinfo", "2 1 0:2 /box/1 /v1/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                               "3 1 0:3 /box/1 /v1/memory rw - cgroup cgroup rw,memory\n"
                               "4 1 0:3 /box/1/j /v1/wrong rw - cgroup cgroup rw,memory\n"
                               "5 1 0:4 / /v1/wrong rw - cgroup cgroup rw,cpuset\n");
    put("v1/cpu/cpu.cfs_quota_us", "50000\n");
    put("v1/cpu/cpu.cfs_period_us", "100000\n");
    put("v1/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("v1/memory/job/memory.limit_in_bytes", "3000000\n");
    put("v1/wrong/memory.limit_in_bytes", "1000\n");
    const Allowance found = find_allowance(root);
    CU_ASSERT(found.quota == 0.5 && found.memory == 3000000);

    put("v1/cpu/cpu.cfs_quota_us", "-1\n");
    CU_ASSERT(isinf(find_allowance(root).quota));
}

static void processes_share_what_they_have_in_common(void)
{
    const Allowance six = {{0x3f}, .quota = INFINITY}, other = {{0, 0xf}, .quota = INFINITY};
    const Allowance all[] = {other, six, six, six, six, six, six, six};
    CU_ASSERT(usable_cores(&six, all, 2) == 6 && usable_cores(&other, all, 8) == 4);
    CU_ASSERT(usable_cores(&six, all, 4) == 2 && usable_cores(&six, all, 8) == 1);

    const Allowance limited[] = {
        {{0xff}, 3.5, 1, 0}, {{0xff00}, 3.5, 2, 0}, {{0xff0000}, 3.5, 1, 0}};
    CU_ASSERT(usable_cores(limited, limited, 2) == 4 && usable_cores(limited, limited, 3) == 2);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int main(void)
{
    if (!mkdtemp(root))
        return 1;
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite("the machine", NULL, NULL);
    CU_ADD_TEST(suite, no_cgroup_is_no_limit);
    CU_ADD_TEST(suite, a_new_affinity_is_seen_at_once);
    CU_ADD_TEST(suite, the_tightest_of_nested_groups_counts);
    CU_ADD_TEST(suite, version_1_in_a_container);
    CU_ADD_TEST(suite, processes_share_what_they_have_in_common);
    CU_basic_run_tests();
    const unsigned failures = CU_get_number_of_failures();
    CU_cleanup_registry();
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return failures != 0;
}
