file(GLOB rows CONFIGURE_DEPENDS routines/*.c kernels/*.c)
add_library(breakeven_cuda MODULE context.c cusolver.c device.c libraries.c precision.c warm_up.c
            ${rows})
# A routine without a row does not link.
target_link_options(breakeven_cuda PRIVATE $<$<NOT:$<BOOL:${BE_SANITIZE}>>:LINKER:-z,defs>)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
be_embed_kernels(breakeven_cuda ${kernels})
target_include_directories(breakeven_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(breakeven_cuda PRIVATE BE_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(breakeven_cuda PRIVATE be_routines)

# For libbreakeven.so, whose timers need the driver alone, and not the plug-in's cuBLAS.
be_layer(be_cuda_events events.c USES be_base)
target_include_directories(be_cuda_events SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_subdirectory(trace)
add_subdirectory(experiments)
