be_test(test_sampling test_sampling.c USES be_dispatch)
be_test(test_words test_words.c USES be_dispatch)
