be_layer(be_dqmc_engine batch.c flips.c greens.c hopping.c interval.c modules.c processor.c
         propagate.c sectors.c spectrum.c stack.c sweep.c symmetries.c trial.c walkers.c
         USES be_dqmc_model be_dqmc_kernels be_device)
if(BE_HAVE_CUDA)
    add_dependencies(be_dqmc_engine breakeven_dqmc_cuda)
endif()
