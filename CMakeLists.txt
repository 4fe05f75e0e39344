cmake_minimum_required(VERSION 3.18)
project(breakeven VERSION 0.1.0 LANGUAGES C)

option(BE_CUDA "Build the CUDA parts, if the toolkit is there" ON)
option(BE_TESTS "Build the tests" ON)
option(BE_WERROR "Treat warnings as errors" OFF)
option(BE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

include(cmake/Flags.cmake)
include(cmake/Cuda.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

if(BE_TESTS)
    include(cmake/Tests.cmake)
endif()

foreach(part
        src/base src/model src/timing src/backend src/runtime src/calibrate src/interpose
        src/trace src/bench src/report src/public apps/breakeven examples benchmarks)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
        add_subdirectory(${part})
    endif()
endforeach()

if(BE_TESTS)
    foreach(part support backend model runtime dropin timer trace bench report)
        if(EXISTS ${PROJECT_SOURCE_DIR}/tests/${part}/CMakeLists.txt)
            add_subdirectory(tests/${part})
        endif()
    endforeach()
endif()
