# Sets `result` to the files that match, and for each to one that compiles it again for complex
# scalars. See number.h.
function(be_glob_typed result pattern)
    file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${pattern})
    foreach(source IN LISTS sources)
        string(REGEX REPLACE "\\.(cu?)$" "_complex.\\1" again ${source})
        file(CONFIGURE OUTPUT ${again}
             CONTENT "#define BE_COMPLEX\n#include \"dqmc/kernels/${source}\"\n")
        # No product of complex numbers has to recover an infinity.
        set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${again} PROPERTIES COMPILE_FLAGS
                                    $<$<COMPILE_LANG_AND_ID:C,GNU>:-fcx-limited-range>)
        list(APPEND all ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${again})
    endforeach()
    set(${result} ${all} PARENT_SCOPE)
endfunction()

be_glob_typed(kernels cpu/*.c)
be_glob_typed(vectorised cpu/simd/*.c)
be_layer(be_dqmc_kernels ${kernels} USES be_backend)
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "${BE_SANITIZED_KERNEL}")
be_add_vectorised(be_dqmc_kernels ${vectorised})

if(BE_HAVE_CUDA)
    be_glob_typed(launchers cuda/*_launch.c)
    be_glob_typed(images cuda/*.cu)
    add_library(breakeven_dqmc_cuda MODULE cuda/plugin.c ${launchers})
    be_embed_kernels(breakeven_dqmc_cuda ${images})
    target_link_libraries(breakeven_dqmc_cuda PRIVATE be_base)
endif()
