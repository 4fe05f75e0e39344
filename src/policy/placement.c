#include "policy/placement.h"

static double round_trip_seconds(const be_rent *rent)
{
    return rent->trip_seconds[BE_ON_HOST] + rent->trip_seconds[BE_ON_CARD];
}

static double bounded(double lean)
{
    return lean > BE_MOST_LEAN ? BE_MOST_LEAN : lean < -BE_MOST_LEAN ? -BE_MOST_LEAN : lean;
}

be_place be_place_operation(const double work_seconds[2], const be_placed_operand *operands,
                            int count)
{
    double saved = work_seconds[BE_ON_HOST] - work_seconds[BE_ON_CARD];
    double price = 0;
    double round_trips = 0;
    for (const be_placed_operand *operand = operands; operand < operands + count; operand++) {
        saved += operand->rent->lean * round_trip_seconds(operand->rent);
        price += operand->move_seconds[BE_ON_CARD] - operand->move_seconds[BE_ON_HOST];
        round_trips += round_trip_seconds(operand->rent);
    }
    const double lean = bounded(saved / round_trips);
    for (const be_placed_operand *operand = operands; operand < operands + count; operand++)
        operand->rent->lean = lean;
    return saved > price ? BE_ON_CARD : BE_ON_HOST;
}

void be_charge_visit(be_rent *rent, be_place place)
{
    rent->lean = bounded(rent->lean - rent->trip_seconds[place] / round_trip_seconds(rent));
}
