# Each NAME.c becomes bin/benchmark_NAME: an ordinary program, linked to the system's BLAS.
find_library(BE_SYSTEM_BLAS blas REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(benchmark_${name} "${source}")
    target_link_libraries(benchmark_${name} PRIVATE be_timing be_base ${BE_SYSTEM_BLAS})
endforeach()
