file(GLOB sources CONFIGURE_DEPENDS *.c python/*.c)
add_library(breakeven_blas SHARED ${sources})
target_link_libraries(breakeven_blas PRIVATE be_dispatch be_private_json)
# Its entry points, threads and handlers outlive a dlclose. Lazy binding would take kilobytes of the
# caller's stack.
target_link_options(breakeven_blas PRIVATE LINKER:-z,nodelete LINKER:-z,now)
# The compiler would pack the six integers into vectors, only to unpack them.
set_source_files_properties(entries.c serve.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
if(BE_SANITIZE)
    set_source_files_properties(loader.c PROPERTIES COMPILE_DEFINITIONS BE_IS_SANITIZED)
endif()
