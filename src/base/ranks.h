#ifndef BE_BASE_RANKS_H
#define BE_BASE_RANKS_H

/* This process's place among the ranks that a launcher has started on this machine; 0 without one.
 */
int be_local_rank(void);

#endif
