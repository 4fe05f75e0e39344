be_test(test_store test_store.c USES be_store)
