if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${BE_IS_TOP_LEVEL})

# The build folder can be moved as a whole.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
add_compile_definitions(_GNU_SOURCE BE_VERSION="${PROJECT_VERSION}")
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wconversion;-Wshadow>"
                    "$<$<COMPILE_LANGUAGE:C>:-ffunction-sections;-fno-math-errno>")
add_link_options(LINKER:--as-needed LINKER:--gc-sections)
if(BE_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>)
endif()
if(BE_SANITIZE)
    set(checks address,undefined)
    if(BE_SANITIZE STREQUAL thread)
        set(checks thread)
    elseif(BE_SANITIZE STREQUAL fuzzer)
        set(checks fuzzer-no-link,${checks})
    endif()
    add_compile_options(
        "$<$<COMPILE_LANGUAGE:C>:-g1;-O1;-fsanitize=${checks};-fno-sanitize-recover=all>")
    add_link_options(-fsanitize=${checks})
endif()

# One layer of the product, as a static library: be_layer(NAME SOURCES... [USES LIBRARIES...]).
function(be_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "" USES)
    add_library(${name} STATIC ${layer_UNPARSED_ARGUMENTS})
    target_link_libraries(${name} PUBLIC ${layer_USES})
endfunction()
