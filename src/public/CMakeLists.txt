file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(breakeven SHARED ${sources})
target_link_libraries(breakeven PRIVATE be_library be_timing)
# Its threads and handlers outlive a dlclose.
target_link_options(breakeven PRIVATE LINKER:-z,nodelete)
if(BE_HAVE_CUDA)
    target_compile_definitions(breakeven PRIVATE BE_HAVE_CUDA)
    target_link_libraries(breakeven PRIVATE be_cuda_events)
endif()
