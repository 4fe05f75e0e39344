foreach(candidate host sim cuda)
    be_test(test_sequences_${candidate} test_sequences.c USES breakeven be_test_support)
    target_compile_definitions(test_sequences_${candidate} PRIVATE CANDIDATE="${candidate}")
endforeach()
be_test(test_residency test_residency.c USES breakeven be_test_support)
be_test(test_refusals test_refusals.c USES breakeven)

add_test(NAME example_first_product COMMAND example_first_product)
set_tests_properties(example_first_product PROPERTIES PASS_REGULAR_EXPRESSION "^14 32\n32 77\n$")
