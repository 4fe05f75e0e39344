#include "model/placement.h"

be_place be_place_operation(const double work_seconds[2], const be_tenant *operands, int count)
{
    const be_place fast =
        work_seconds[BE_ON_CARD] < work_seconds[BE_ON_HOST] ? BE_ON_CARD : BE_ON_HOST;
    const be_place slow = fast == BE_ON_CARD ? BE_ON_HOST : BE_ON_CARD;
    const double loss = work_seconds[slow] - work_seconds[fast];
    double to_fast = 0;
    double to_slow = 0;
    double paid = 0;
    for (const be_tenant *operand = operands; operand < operands + count; operand++) {
        to_fast += operand->move_seconds[fast];
        to_slow += operand->move_seconds[slow];
        paid += operand->move_seconds[fast] > 0 ? operand->rent_seconds[fast] : 0;
    }
    const be_place place = paid + loss + to_slow >= to_fast ? fast : slow;
    for (const be_tenant *operand = operands; operand < operands + count; operand++) {
        if (place == fast)
            operand->rent_seconds[fast] = 0;
        else
            operand->rent_seconds[fast] += loss * operand->move_seconds[fast] / to_fast;
    }
    return place;
}
