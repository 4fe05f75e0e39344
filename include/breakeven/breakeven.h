#ifndef BREAKEVEN_BREAKEVEN_H
#define BREAKEVEN_BREAKEVEN_H

#include <breakeven/elements.h>
#include <breakeven/factor.h>
#include <breakeven/gemm.h>
#include <breakeven/prepared.h>
#include <breakeven/stratify.h>
#include <breakeven/timer.h>
#include <breakeven/version.h>

#endif
