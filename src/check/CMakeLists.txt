be_layer(be_check check.c cholesky.c eigen.c lu.c probe.c qr.c USES be_backend)
