add_library(breakeven_blas SHARED binding.c gemm.c loader.c routines.c serve.c)
target_link_libraries(breakeven_blas PRIVATE be_runtime be_private_json)
# Its threads and handlers outlive a dlclose.
target_link_options(breakeven_blas PRIVATE LINKER:-z,nodelete)
# The compiler would pack the six integers into vectors, only to unpack them.
set_source_files_properties(gemm.c routines.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
