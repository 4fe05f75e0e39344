/* Notices NumPy, and then replaces its loops and copies, and reuses its memory and SciPy's. */
#ifndef BE_INTERPOSE_PYTHON_NUMPY_H
#define BE_INTERPOSE_PYTHON_NUMPY_H

#include "base/elf.h"

/* For each library that is loaded. If it is numpy.linalg's, the rest follows when Python has
 * initialised it, by which time NumPy's core is there too. */
void be_watch_for_numpy(const be_object *library);

/* For a NumPy that was imported before the drop-in came, if there is one. Needs the GIL. */
void be_adopt_imported_numpy(void);

#endif
