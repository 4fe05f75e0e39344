#include "policy/recent.h"

void be_recent_add(be_recent *recent, double value)
{
    for (int i = BE_MEMORY_LENGTH - 1; i > 0; i--)
        recent->values[i] = recent->values[i - 1];
    recent->values[0] = (float)value;
    recent->count += recent->count < BE_MEMORY_LENGTH;
}

static double ranked(const be_recent *recent, int rank)
{
    float sorted[BE_MEMORY_LENGTH] = {0};
    for (int i = 0; i < recent->count; i++) {
        int place = i;
        for (; place > 0 && sorted[place - 1] > recent->values[i]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = recent->values[i];
    }
    return sorted[rank];
}

double be_recent_median(const be_recent *recent)
{
    return ranked(recent, (recent->count - 1) / 2);
}

double be_recent_least(const be_recent *recent)
{
    return ranked(recent, 0);
}
