#ifndef BREAKEVEN_EXPORT_H
#define BREAKEVEN_EXPORT_H

/* Marks what a shared library exports. Everything else is hidden. */
#ifdef __cplusplus
#define BE_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define BE_EXPORT __attribute__((visibility("default")))
#endif

#endif
