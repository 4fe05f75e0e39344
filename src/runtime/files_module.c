#include "runtime/files_module.h"

BE_EXPORT const be_files_module be_files_table = {be_load_machine, be_load_blas, be_write_account};
