be_test(test_memory test_memory.c USES be_base)
