/* Where the time of a `dqmc` run went, and how its device and walkers were chosen. */
#ifndef BE_REPORT_DQMC_SPEED_H
#define BE_REPORT_DQMC_SPEED_H

#include "report/page.h"

be_status be_check_dqmc_speed(const json_t *document, const char *name, be_error *error);
void be_write_dqmc_speed(const be_page *page);

#endif
