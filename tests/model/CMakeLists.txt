add_library(be_test_machines STATIC machines.c)
target_link_libraries(be_test_machines PUBLIC be_model)

be_test(test_predict test_predict.c USES be_test_machines)
be_test(test_placement test_placement.c USES be_model)
be_test(test_plan test_plan.c USES be_model)
be_test(test_split test_split.c USES be_test_machines)
be_test(test_learner test_learner.c USES be_test_machines)
be_test(test_advice test_advice.c USES be_test_machines)
