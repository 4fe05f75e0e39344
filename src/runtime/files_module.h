/* libbreakeven_files.so reads and writes JSON for the drop-in. A preloaded library's dependencies
 * would join the program's own symbols, so jansson is reached through this private module. */
#ifndef BE_RUNTIME_FILES_MODULE_H
#define BE_RUNTIME_FILES_MODULE_H

#include "runtime/account_json.h"
#include "runtime/store.h"

typedef struct {
    __typeof__(be_load_machine) *load_machine;
    __typeof__(be_load_blas) *load_blas;
    __typeof__(be_write_account) *write_account;
} be_files_module;

#endif
