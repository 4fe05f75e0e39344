enable_language(CXX)

add_executable(example_timer_c stopwatch.c)
add_executable(example_timer_cpp regions.cpp)
target_compile_options(example_timer_cpp PRIVATE -Wall -Wextra -Wpedantic $<$<BOOL:${BE_WERROR}>:-Werror>)
target_link_libraries(example_timer_c PRIVATE breakeven)
target_link_libraries(example_timer_cpp PRIVATE breakeven)

if(BE_HAVE_CUDA)
    add_executable(example_timer_cuda kernel.cu)
    target_link_libraries(example_timer_cuda PRIVATE breakeven)
endif()
