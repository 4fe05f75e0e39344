add_executable(report_program program.c)
be_test_only(report_program)
target_link_libraries(report_program PRIVATE ${BE_SYSTEM_BLAS})
