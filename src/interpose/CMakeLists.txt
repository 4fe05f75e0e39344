add_library(breakeven_blas SHARED binding.c gemm.c loader.c)
target_link_libraries(breakeven_blas PRIVATE be_runtime)
# Its threads and handlers outlive a dlclose.
target_link_options(breakeven_blas PRIVATE LINKER:-z,nodelete)
add_dependencies(breakeven_blas breakeven_files)
