cmake_minimum_required(VERSION 3.18...3.25)
project(breakeven VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Runs matrix operations on whichever is faster, CPU or GPU")
string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" BE_IS_TOP_LEVEL)

option(BE_CUDA "Build the CUDA parts, if the toolkit is there" ON)
option(BE_ALL_CARDS "Compile the kernels for every family of GPUs that the toolkit knows" OFF)
option(BE_TESTS "Build the tests, which need the packages that scripts/build installs" OFF)
option(BE_WERROR "Treat warnings as errors" OFF)
set(BE_SANITIZE OFF CACHE STRING "ON for AddressSanitizer and UBSan; or thread, or fuzzer")

include(cmake/Flags.cmake)
include(cmake/Cuda.cmake)
include(cmake/Simd.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON IMPORTED_TARGET jansson)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
if(NOT JANSSON_FOUND OR NOT RANDOM123_INCLUDE_DIR)
    message(FATAL_ERROR "Building breakeven needs jansson and Random123. On Debian and Ubuntu: "
                        "sudo apt-get install libjansson-dev librandom123-dev")
endif()

foreach(layer base routines policy timing account backend device store dispatch calibrate interpose dqmc
        trace report matrix bench)
    add_subdirectory(src/${layer})
endforeach()
add_subdirectory(apps/breakeven)
add_subdirectory(apps/worker)
add_subdirectory(packaging)
add_subdirectory(python)

if(BE_IS_TOP_LEVEL)
    add_subdirectory(examples)
    add_subdirectory(benchmarks)
endif()

if(BE_TESTS)
    include(cmake/Tests.cmake)
    foreach(subject support base routines backend policy device dispatch store dropin matrix dqmc
            timer trace bench report)
        add_subdirectory(tests/${subject})
    endforeach()
endif()
if(BE_TESTS OR BE_SANITIZE STREQUAL fuzzer)
    add_subdirectory(tests/fuzz)
endif()
