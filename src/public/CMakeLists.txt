add_library(breakeven SHARED version.c)
