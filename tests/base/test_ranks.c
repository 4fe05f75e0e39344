#include "base/ranks.h"
#include "support/test.h"

#include <stdlib.h>

static void the_rank_from_mpirun_comes_before_slurms(void **state)
{
    (void)state;
    setenv("SLURM_LOCALID", "5", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", "3", 1);
    assert_int_equal(be_local_rank().rank, 3);
    unsetenv("OMPI_COMM_WORLD_LOCAL_RANK");
    assert_int_equal(be_local_rank().rank, 5);
    setenv("SLURM_LOCALID", "-1", 1);
    assert_int_equal(be_local_rank().rank, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_rank_from_mpirun_comes_before_slurms)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
