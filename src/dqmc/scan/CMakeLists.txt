be_layer(be_dqmc_scan extrapolation.c grid.c scan.c summary.c USES be_dqmc_run)
