/* The memory guard, on folders that imitate /proc and the cgroup file systems. */
#include "base/files.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "support/test.h"

#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static char root[32];

static int make_root(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "/tmp/breakeven-XXXXXX");
    return !mkdtemp(root);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text)
{
    be_path path;
    assert_true(be_path_format(&path, "%s/%s", root, name));
    be_path folder = path;
    assert_int_equal(be_make_directories(dirname(folder.text), NULL), BE_OK);
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void the_tightest_ancestor_counts(void **state)
{
    (void)state;
    put("proc/self/cgroup", "0::/slurm/job 7/step\n");
    put("proc/self/mountinfo", "30 24 0:26 / /c\\040g rw,nosuid shared:4 - cgroup2 cgroup2 rw\n");
    put("c g/slurm/job 7/step/memory.max", "max\n");
    put("c g/slurm/job 7/step/memory.current", "100\n");
    assert_int_equal(be_cgroup_free_bytes(root), INT64_MAX);

    put("c g/slurm/job 7/memory.max", "1000\n");
    put("c g/slurm/job 7/memory.current", "900\n");
    assert_int_equal(be_cgroup_free_bytes(root), 100);

    /* Shared memory is listed under "file", but cannot be dropped. */
    put("c g/slurm/job 7/memory.stat", "file 800\nshmem 500\ninactive_file 200\nactive_file 100\n");
    assert_int_equal(be_cgroup_free_bytes(root), 400);

    put("c g/slurm/memory.high", "5000\n");
    put("c g/slurm/memory.current", "4950\n");
    assert_int_equal(be_cgroup_free_bytes(root), 50);
    put("c g/slurm/memory.current", "6000\n");
    assert_int_equal(be_cgroup_free_bytes(root), 0);
}

static void a_container_sees_its_group_as_the_root(void **state)
{
    (void)state;
    put("proc/self/cgroup", "0::/\n");
    put("proc/self/mountinfo", "30 24 0:26 / /groups ro - cgroup2 cgroup rw\n");
    put("groups/memory.max", "1000\n");
    put("groups/memory.current", "300\n");
    assert_int_equal(be_cgroup_free_bytes(root), 700);
}

static void version_one_is_read_where_it_is_mounted(void **state)
{
    (void)state;
    put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc/job\n1:name=systemd:/\n");
    put("proc/self/mountinfo", "31 24 0:27 /docker/abc /memory rw - cgroup cgroup rw,memory\n");
    put("memory/job/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(be_cgroup_free_bytes(root), INT64_MAX);

    put("memory/memory.limit_in_bytes", "1000\n");
    put("memory/memory.usage_in_bytes", "800\n");
    put("memory/memory.stat", "inactive_file 1\ntotal_inactive_file 50\n");
    assert_int_equal(be_cgroup_free_bytes(root), 250);

    put("memory/memory.stat", "hierarchical_memory_limit 900\n");
    assert_int_equal(be_cgroup_free_bytes(root), 100);
}

static void a_ulimit_counts_less_what_is_mapped(void **state)
{
    (void)state;
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_AS, &before), 0);
    /* A sanitizer maps terabytes. */
    struct rlimit limit = {(rlim_t)1 << 50, before.rlim_max};
    if (setrlimit(RLIMIT_AS, &limit) != 0)
        skip();
    const int64_t mapped = (int64_t)limit.rlim_cur - be_address_space_bytes();
    limit.rlim_cur = (rlim_t)(mapped + 32 * BE_MIB);
    assert_int_equal(setrlimit(RLIMIT_AS, &limit), 0);
    const int64_t left = be_host_free_bytes(1);
    setrlimit(RLIMIT_AS, &before);
    assert_true(mapped > BE_MIB);
    assert_in_range(left, 24 * BE_MIB, 32 * BE_MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tightest_ancestor_counts, make_root, remove_root),
        cmocka_unit_test_setup_teardown(a_container_sees_its_group_as_the_root, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(version_one_is_read_where_it_is_mounted, make_root,
                                        remove_root),
        cmocka_unit_test(a_ulimit_counts_less_what_is_mapped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
