# These sit the same exam on each back end.
set(exams sequences)
foreach(exam ${exams})
    foreach(candidate host sim cuda)
        be_test(test_${exam}_${candidate} test_${exam}.c USES breakeven be_test_support)
        target_compile_definitions(test_${exam}_${candidate} PRIVATE CANDIDATE="${candidate}")
    endforeach()
endforeach()

file(GLOB sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${sources})
    string(REGEX REPLACE "^.*/test_([^/]*)\\.c$" "\\1" name "${source}")
    if(NOT name IN_LIST exams)
        be_test(test_${name} "${source}" USES breakeven be_test_support)
    endif()
endforeach()

add_test(NAME example_first_product COMMAND example_first_product)
set_tests_properties(example_first_product PROPERTIES PASS_REGULAR_EXPRESSION "^14 32\n32 77\n$")
