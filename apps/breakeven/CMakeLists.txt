file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(breakeven_command ${sources})
set_target_properties(breakeven_command PROPERTIES OUTPUT_NAME breakeven)
# No BLAS and no CUDA: loading either would slow the start of every `run`.
target_link_libraries(breakeven_command PRIVATE be_bench be_dqmc_scan be_report be_trace be_calibrate)
