# These sit the same exam on each back end.
set(exams sequences elements factors)
add_library(be_library_exam STATIC exam.c)
target_link_libraries(be_library_exam PUBLIC be_test_support PkgConfig::CMOCKA)
foreach(exam ${exams})
    foreach(candidate host sim cuda)
        be_test(test_${exam}_${candidate} test_${exam}.c USES be_library_exam breakeven)
        target_compile_definitions(test_${exam}_${candidate} PRIVATE CANDIDATE="${candidate}")
    endforeach()
    set_tests_properties(test_${exam}_sim PROPERTIES LABELS threads)
endforeach()

# The exam above meets only the best instruction set that this processor has.
foreach(simd plain avx2)
    be_test(test_elements_${simd} test_elements.c USES be_library_exam be_matrix)
    string(TOUPPER ${simd} name)
    target_compile_definitions(test_elements_${simd} PRIVATE CANDIDATE="host" SIMD=BE_SIMD_${name})
endforeach()

foreach(name prepared refusals residency shortcuts)
    be_test(test_${name} test_${name}.c USES breakeven be_test_support LABELS threads)
endforeach()
be_test(test_sharing test_sharing.c ../policy/machines.c USES be_matrix be_test_support
        LABELS threads)

add_test(NAME example_rnn COMMAND example_rnn)
add_test(NAME example_first_product COMMAND example_first_product)
set_tests_properties(example_first_product PROPERTIES PASS_REGULAR_EXPRESSION "^14 32\n32 77\n$")
