add_library(breakeven_sim MODULE sim.c sim_memory.c sim_queues.c sim_routines.c sim_start.c
            sim_wrong.c)
be_test_only(breakeven_sim)
target_include_directories(breakeven_sim PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(breakeven_sim PRIVATE be_backend)

add_library(be_test_support STATIC locate.c problem.c verdict.c)
target_include_directories(be_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(be_test_support PUBLIC be_call_case)
add_dependencies(be_test_support breakeven_sim)

be_test(test_problem test_problem.c USES be_test_support be_backend)
