#ifndef BE_DQMC_RUN_ADDRESS_LIMIT_H
#define BE_DQMC_RUN_ADDRESS_LIMIT_H

#include "dqmc/run/job.h"

/* Under `ulimit -v` or `ulimit -d`, loads what a run needs, lowers job->threads to what fits, and
 * has the BLAS take its memory for them. Refuses with BE_ERROR_INPUT if not one fits. Comes before
 * any use of the BLAS, and needs the job's plan. */
be_status be_fit_address_limit(be_job *job, be_error *error);

#endif
