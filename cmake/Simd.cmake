# Checks of scopes and pointers keep a kernel's accumulators out of registers, which makes it three
# times as slow again. ASan's bounds checks remain.
if(BE_SANITIZE)
    set(BE_SANITIZED_KERNEL -O2 -fno-sanitize-address-use-after-scope
        -fno-sanitize=alignment,null,object-size,pointer-overflow)
endif()

function(be_add_in_simd target sources simd vector_bytes)
    set(name ${target}_${simd})
    add_library(${name} OBJECT ${sources})
    target_compile_definitions(${name} PRIVATE BE_SIMD_NAME=${simd} BE_KERNEL_BYTES=${vector_bytes})
    target_compile_options(${name} PRIVATE -fopenmp-simd -fno-trapping-math -ffp-contract=fast
        $<IF:$<BOOL:${BE_SANITIZE}>,$<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>,-O3> ${ARGN}
        ${BE_SANITIZED_KERNEL})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# Gives `target` the sources once for each instruction set. See src/backend/cpu/kernels/simd.h.
function(be_add_vectorised target)
    be_add_in_simd(${target} "${ARGN}" plain 16)
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        be_add_in_simd(${target} "${ARGN}" avx2 32 -mavx2 -mfma)
        be_add_in_simd(${target} "${ARGN}" avx512 64 -mavx512f -mavx512vl -mfma
                       -mprefer-vector-width=512)
    endif()
endfunction()
