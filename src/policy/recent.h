/* The last few observations of something. Starts as all zeros. */
#ifndef BE_POLICY_RECENT_H
#define BE_POLICY_RECENT_H

enum { BE_MEMORY_LENGTH = 5 };

typedef struct {
    float values[BE_MEMORY_LENGTH]; /* the newest first */
    int count;
} be_recent;

void be_recent_add(be_recent *recent, double value);

/* Both need an observation. Of two middle values the median is the lower, since a disturbance only
 * ever adds time. */
double be_recent_median(const be_recent *recent);
double be_recent_least(const be_recent *recent);

#endif
