add_executable(breakeven_worker main.c seats.c session.c)
# Nobody starts it by hand, so it lies with the libraries.
set_target_properties(breakeven_worker PROPERTIES OUTPUT_NAME breakeven-worker
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_link_libraries(breakeven_worker PRIVATE be_dispatch)
add_dependencies(breakeven_blas breakeven_worker)
