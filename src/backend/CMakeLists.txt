file(GLOB kernels CONFIGURE_DEPENDS cpu/kernels/*.c)
be_layer(be_backend plugin.c kernels/call.c cpu/arguments.c cpu/blas.c cpu/copy.c cpu/small.c
         cpu/small_plan.c cpu/small_syrk.c ${kernels} USES be_base)
set_source_files_properties(cpu/copy.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)

# Checks of scopes and pointers keep a kernel's accumulators out of registers, which makes it three
# times as slow again. ASan's bounds checks remain.
if(BE_SANITIZE)
    set(sanitized_kernel -O2 -fno-sanitize-address-use-after-scope
        -fno-sanitize=alignment,null,object-size,pointer-overflow)
    set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "${sanitized_kernel}")
endif()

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
        target_compile_options(${name} PRIVATE ${ARGN} ${sanitized_kernel})
        # Each takes long to instrument. No reader calls them, and they share no state.
        if(BE_SANITIZE MATCHES "^(fuzzer|thread)$")
            target_compile_options(${name} PRIVATE -fno-sanitize=all)
        endif()
        target_sources(be_backend PRIVATE $<TARGET_OBJECTS:${name}>)
    endforeach()
endfunction()

# See cpu/kernels/simd.h.
file(GLOB vectorised CONFIGURE_DEPENDS cpu/kernels/simd/*.c)
function(be_vectorised_kernels simd vector_bytes)
    set(name be_kernels_${simd})
    add_library(${name} OBJECT ${vectorised})
    target_compile_definitions(${name} PRIVATE BE_SIMD_NAME=${simd} BE_KERNEL_BYTES=${vector_bytes})
    target_compile_options(${name} PRIVATE -fopenmp-simd -fno-trapping-math -ffp-contract=fast
        $<IF:$<BOOL:${BE_SANITIZE}>,$<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>,-O3> ${ARGN}
        ${sanitized_kernel})
    target_sources(be_backend PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

be_small_kernels(plain 16 row)
be_vectorised_kernels(plain 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    be_small_kernels(fma 16 row -mavx2 -mfma)
    be_small_kernels(avx2 32 fma_X -mavx2 -mfma)
    be_small_kernels(avx512 64 avx2_X -mavx512f -mavx512vl -mfma)
    be_vectorised_kernels(avx2 32 -mavx2 -mfma)
    be_vectorised_kernels(avx512 64 -mavx512f -mavx512vl -mfma -mprefer-vector-width=512)
endif()

if(BE_HAVE_CUDA)
    add_subdirectory(cuda)
endif()
