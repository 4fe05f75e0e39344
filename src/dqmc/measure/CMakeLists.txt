be_layer(be_dqmc_measure plan.c operators.c sampler.c
         tables.c functions.c observables.c transforms.c jackknife.c doubts.c
         json.c terminal.c quest_text.c equal_time_text.c unequal_time_text.c geometry_text.c
         USES be_dqmc_engine be_dqmc_model be_json)
