/* The figures of the suites that measure the hybrid route and the library. */
#ifndef BE_REPORT_LIBRARY_SUITES_H
#define BE_REPORT_LIBRARY_SUITES_H

#include "report/figure.h"

extern const be_figure be_hybrid_figures[], be_kernels_figures[], be_rnn_figures[];

#endif
