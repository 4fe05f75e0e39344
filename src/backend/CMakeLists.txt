be_layer(be_backend plugin.c cpu/blas.c cpu/copy.c cpu/small.c USES be_base)
set_source_files_properties(cpu/copy.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)

# small_kernels.c is compiled once for each width of vector and each type. `narrower` names the
# entry for shorter columns, with X for the type's letter.
function(be_small_kernels simd vector_bytes narrower)
    set(letters s d c z)
    foreach(type RANGE 3)
        list(GET letters ${type} letter)
        math(EXPR is_double "${type} % 2")
        math(EXPR is_complex "${type} / 2")
        set(name be_small_${simd}_${letter})
        string(REPLACE X ${letter} next be_small_${narrower})
        add_library(${name} OBJECT cpu/small_kernels.c)
        target_compile_definitions(${name} PRIVATE BE_KERNEL_NAME=${name}
            BE_KERNEL_BYTES=${vector_bytes} BE_KERNEL_DOUBLE=${is_double}
            BE_KERNEL_COMPLEX=${is_complex} BE_KERNEL_NARROWER=${next})
        target_compile_options(${name} PRIVATE ${ARGN})
        target_sources(be_backend PRIVATE $<TARGET_OBJECTS:${name}>)
    endforeach()
endfunction()

be_small_kernels(plain 16 row)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    be_small_kernels(fma 16 row -mavx2 -mfma)
    be_small_kernels(avx2 32 fma_X -mavx2 -mfma)
    be_small_kernels(avx512 64 avx2_X -mavx512f -mavx512vl -mfma)
endif()

if(BE_HAVE_CUDA)
    add_subdirectory(cuda)
endif()
