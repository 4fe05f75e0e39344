#ifndef BREAKEVEN_BREAKEVEN_H
#define BREAKEVEN_BREAKEVEN_H

#include <breakeven/gemm.h>
#include <breakeven/timer.h>
#include <breakeven/version.h>

#endif
