# Problems for any routine, which the benchmarks and the tests use too.
be_layer(be_call_case call_case.c USES be_backend)
be_layer(be_calibrate calibrate.c first_run.c gpu_curves.c routine_times.c survey.c
         USES be_call_case be_store be_timing)
