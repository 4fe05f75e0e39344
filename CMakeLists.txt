cmake_minimum_required(VERSION 3.18...3.25)
project(breakeven VERSION 0.1.0 LANGUAGES C)

option(BE_CUDA "Build the CUDA parts, if the toolkit is there" ON)
option(BE_TESTS "Build the tests" ON)
option(BE_WERROR "Treat warnings as errors" OFF)
set(BE_SANITIZE OFF CACHE STRING "ON for AddressSanitizer and UBSan, or thread for ThreadSanitizer")

include(cmake/Flags.cmake)
include(cmake/Cuda.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

if(BE_TESTS)
    include(cmake/Tests.cmake)
endif()

foreach(layer base model timing backend runtime calibrate interpose dqmc trace report bench public)
    add_subdirectory(src/${layer})
endforeach()
add_subdirectory(apps/breakeven)
add_subdirectory(examples)
add_subdirectory(benchmarks)

if(BE_TESTS)
    foreach(subject support backend model runtime dropin library dqmc timer trace bench report)
        add_subdirectory(tests/${subject})
    endforeach()
endif()
