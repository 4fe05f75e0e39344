/* What `dqmc` says on standard error while it runs: a bar on a terminal, and in a log a line now
 * and then. */
#ifndef BE_APP_DQMC_PROGRESS_H
#define BE_APP_DQMC_PROGRESS_H

#include "dqmc/run/run.h"

/* A quiet one shows warnings alone. */
be_reporter be_terminal_reporter(bool is_quiet);

#endif
