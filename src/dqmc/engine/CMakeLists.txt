find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

be_layer(be_dqmc_engine batch.c flips.c greens.c hopping.c interval.c processor.c propagate.c
         stack.c sweep.c walkers.c
         USES be_dqmc_model be_backend be_timing)
if(BE_HAVE_CUDA)
    target_compile_definitions(be_dqmc_engine PRIVATE BE_HAVE_CUDA)
    target_link_libraries(be_dqmc_engine PRIVATE be_cuda_events)
endif()
