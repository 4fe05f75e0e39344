enable_testing()
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# A program or a library that only tests use. It goes to tests/bin in the build folder.
function(be_test_only target)
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
        BUILD_RPATH $ORIGIN)
endfunction()

# A cmocka program: be_test(NAME SOURCES... [USES LIBRARIES...] [LABELS LABELS...]). Exit status 77
# means skipped. The label `threads` marks what is worth running under ThreadSanitizer.
function(be_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "USES;LABELS")
    add_executable(${name} ${test_UNPARSED_ARGUMENTS})
    be_test_only(${name})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name} PRIVATE ${test_USES} PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 LABELS "${test_LABELS}")
endfunction()

# A machine with a GPU may lack cmocka, so the tests take it along.
get_filename_component(cmocka_library "${CMOCKA_LINK_LIBRARIES}" REALPATH)
configure_file(${cmocka_library} ${PROJECT_BINARY_DIR}/tests/bin/libcmocka.so.0 COPYONLY)
