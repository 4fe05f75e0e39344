be_test(test_choice test_choice.c USES be_dqmc_run)
be_test(test_bins test_bins.c USES be_dqmc_run)
be_test(test_tuning test_tuning.c USES be_dqmc_run)
