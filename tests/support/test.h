/* cmocka, after the headers that it needs. */
#ifndef BE_SUPPORT_TEST_H
#define BE_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The exit status of a test program that could not run. */
enum { BE_TEST_SKIPPED = 77 };

#endif
