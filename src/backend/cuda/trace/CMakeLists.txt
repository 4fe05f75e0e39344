# NVIDIA's installers have kept CUPTI beside the other libraries, and under extras/.
get_filename_component(toolkit ${CUDAToolkit_BIN_DIR} DIRECTORY)
find_path(BE_CUPTI_INCLUDE_DIR cupti.h
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${toolkit}/extras/CUPTI/include)
find_library(BE_CUPTI_LIBRARY cupti HINTS ${CUDAToolkit_LIBRARY_DIR} ${toolkit}/extras/CUPTI/lib64)
if(NOT BE_CUPTI_INCLUDE_DIR OR NOT BE_CUPTI_LIBRARY)
    message(STATUS "No CUPTI (libcupti-dev): 'breakeven trace' will record nothing")
    return()
endif()

add_library(breakeven_trace MODULE activities.c calls.c inject.c library.c)
target_include_directories(breakeven_trace SYSTEM PRIVATE
                           ${BE_CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(breakeven_trace PRIVATE BE_CUPTI_LIBRARY="${BE_CUPTI_LIBRARY}")
target_link_libraries(breakeven_trace PRIVATE be_trace_journal)
# Its thread and its exit handler must not be unloaded with the driver.
target_link_options(breakeven_trace PRIVATE LINKER:-z,nodelete)
