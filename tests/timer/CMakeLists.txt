be_test(test_timer test_timer.c USES breakeven Threads::Threads m LABELS threads)
be_test(test_regions test_regions.c USES be_timing)

if(BE_HAVE_CUDA)
    be_test(test_stream_timer test_stream_timer.c USES be_test_support breakeven be_base CUDA::cudart_static)
endif()
