file(GLOB sources CONFIGURE_DEPENDS *.c suites/*.c)
list(FILTER sources EXCLUDE REGEX "/loops\\.c$")
be_layer(be_bench ${sources} USES be_dqmc_run be_matrix be_json)

# loops.c is compiled once for each instruction set.
function(be_bench_loops simd vector_bytes)
    set(name be_loops_${simd})
    add_library(${name} OBJECT loops.c)
    target_compile_definitions(${name} PRIVATE BE_LOOPS_NAME=${name} BE_LOOPS_BYTES=${vector_bytes})
    target_compile_options(${name} PRIVATE ${ARGN})
    target_sources(be_bench PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

be_bench_loops(plain 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    be_bench_loops(avx2 32 -mavx2)
    be_bench_loops(avx512 64 -mavx512f)
endif()
