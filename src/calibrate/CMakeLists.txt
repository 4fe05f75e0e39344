be_layer(be_calibrate calibrate.c first_run.c gpu_curves.c survey.c USES be_store be_timing)
