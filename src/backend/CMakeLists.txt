file(GLOB kernels CONFIGURE_DEPENDS cpu/kernels/*.c)
be_layer(be_backend plugin.c cpu/arguments.c cpu/blas.c cpu/copy.c cpu/small.c cpu/spelling.c
         cpu/small_plan.c cpu/small_syrk.c cpu/stack.c cpu/transpose.c worker/address.c
         worker/join.c worker/link.c worker/protocol.c ${kernels} USES be_routines)
set_source_files_properties(cpu/copy.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
# GCC gathers pairs of doubles through the stack, which makes the copy four times slower.
set_source_files_properties(cpu/transpose.c PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "${BE_SANITIZED_KERNEL}")

# Compiles `source` for one type and one width of vector, with the entry `name`.
function(be_small_object name source letter vector_bytes)
    string(FIND sdcz ${letter} type)
    math(EXPR is_double "${type} % 2")
    math(EXPR is_complex "${type} / 2")
    add_library(${name} OBJECT ${source})
    target_compile_definitions(${name} PRIVATE BE_KERNEL_NAME=${name}
        BE_KERNEL_BYTES=${vector_bytes} BE_KERNEL_DOUBLE=${is_double}
        BE_KERNEL_COMPLEX=${is_complex})
    target_compile_options(${name} PRIVATE ${ARGN} ${BE_SANITIZED_KERNEL})
    # Each takes long to instrument. No reader calls them, and they share no state.
    if(BE_SANITIZE MATCHES "^(fuzzer|thread)$")
        target_compile_options(${name} PRIVATE -fno-sanitize=all)
    endif()
    target_sources(be_backend PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# `narrower` names the entry for shorter columns, with X for the type's letter.
function(be_small_kernels simd vector_bytes narrower)
    foreach(letter s d c z)
        set(name be_small_${simd}_${letter})
        string(REPLACE X ${letter} next be_small_${narrower})
        be_small_object(${name} cpu/small_kernels.c ${letter} ${vector_bytes} ${ARGN})
        target_compile_definitions(${name} PRIVATE BE_KERNEL_NARROWER=${next})
    endforeach()
endfunction()

# A vector holds at most four elements.
function(be_small_lapack simd vector_bytes)
    be_small_object(be_lapack_${simd}_s cpu/small_lapack.c s 16 -ffp-contract=fast ${ARGN})
    foreach(letter d c z)
        be_small_object(be_lapack_${simd}_${letter} cpu/small_lapack.c ${letter} ${vector_bytes}
                        -ffp-contract=fast ${ARGN})
    endforeach()
endfunction()

file(GLOB vectorised CONFIGURE_DEPENDS cpu/kernels/simd/*.c)
be_add_vectorised(be_backend ${vectorised})

be_small_kernels(plain 16 row)
be_small_lapack(plain 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    be_small_kernels(fma 16 row -mavx2 -mfma)
    be_small_kernels(avx2 32 fma_X -mavx2 -mfma)
    be_small_kernels(avx512 64 avx2_X -mavx512f -mavx512vl -mfma)
    be_small_lapack(avx2 32 -mavx2 -mfma)
endif()

if(BE_HAVE_CUDA)
    add_subdirectory(cuda)
endif()
