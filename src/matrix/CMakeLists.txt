file(GLOB sources CONFIGURE_DEPENDS *.c)
# The benchmarks call the same functions, from within the command.
add_library(be_matrix OBJECT ${sources})
target_link_libraries(be_matrix PUBLIC be_dispatch)
add_library(breakeven SHARED)
target_link_libraries(breakeven PRIVATE be_matrix be_private_json)
target_include_directories(breakeven INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# Its threads and handlers outlive a dlclose.
target_link_options(breakeven PRIVATE LINKER:-z,nodelete)
