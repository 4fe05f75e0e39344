# Each NAME.c becomes bin/benchmark_NAME: an ordinary program, linked to the system's BLAS.
find_library(BE_SYSTEM_BLAS blas REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/prepared\\.c$")
foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(benchmark_${name} "${source}")
    target_link_libraries(benchmark_${name} PRIVATE be_timing be_backend ${BE_SYSTEM_BLAS})
endforeach()
# This one times a part of the GPU route, and so calls that directly.
target_link_libraries(benchmark_checks PRIVATE be_call_case be_device)
# It finds its routines by name.
find_library(BE_SYSTEM_LAPACK lapack REQUIRED)
target_link_libraries(benchmark_routines PRIVATE be_call_case -Wl,--no-as-needed ${BE_SYSTEM_LAPACK})

add_subdirectory(programs)

# This one measures the library against libxsmm, which nothing else needs.
pkg_check_modules(XSMM QUIET libxsmm)
if(XSMM_FOUND)
    add_executable(benchmark_prepared prepared.c)
    target_include_directories(benchmark_prepared SYSTEM PRIVATE ${XSMM_INCLUDE_DIRS})
    target_link_libraries(benchmark_prepared PRIVATE breakeven be_timing be_base ${XSMM_LINK_LIBRARIES}
                          ${BE_SYSTEM_BLAS})
endif()
