be_layer(be_dqmc_measure bin_arrays.c
         equal_time_text.c functions.c geometry_text.c jackknife.c json.c
         observables.c operators.c plan.c quest_text.c sampler.c sector_errors.c tables.c terminal.c
         transforms.c unequal_time_text.c warnings.c
         USES be_dqmc_engine be_dqmc_model be_json)
