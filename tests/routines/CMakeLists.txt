be_test(test_table test_table.c USES be_test_support)

# To compile it is the test.
add_library(prototypes OBJECT prototypes.c)
target_compile_options(prototypes PRIVATE -Werror=incompatible-pointer-types)
