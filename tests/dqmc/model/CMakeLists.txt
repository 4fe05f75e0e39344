add_executable(show_input show_input.c)
be_test_only(show_input)
target_link_libraries(show_input PRIVATE be_dqmc_model be_json)

be_test(test_rectangle test_rectangle.c USES be_dqmc_model)
