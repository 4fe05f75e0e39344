add_library(breakeven SHARED context.c errors.c gemm.c matrix.c regions.c streams.c timer.c version.c)
target_link_libraries(breakeven PRIVATE be_library be_timing)
# Its threads and handlers outlive a dlclose.
target_link_options(breakeven PRIVATE LINKER:-z,nodelete)
if(BE_HAVE_CUDA)
    target_compile_definitions(breakeven PRIVATE BE_HAVE_CUDA)
    target_link_libraries(breakeven PRIVATE be_cuda_events)
endif()
