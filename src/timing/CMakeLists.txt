be_layer(be_timing measure.c USES be_base)
