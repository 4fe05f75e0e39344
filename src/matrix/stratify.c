#include "matrix/operands.h"

#include <breakeven/stratify.h>

/* All functions of this file share one copy of the inlined checks. */
static be_status perform(const be_signature *signature,
                         const be_matrix *const matrices[BE_MOST_MATRICES])
{
    return be_perform(signature, 1, 0, matrices);
}

be_status be_take_diagonal(be_matrix *a, be_matrix *d)
{
    static const be_signature take = {
        "take diagonal",
        BE_MAP,
        BE_SCALE,
        2,
        {{"d", BE_WRITES, BE_ROW_VALUES}, {"A", BE_READS, BE_ITS_DIAGONAL}}};
    BE_RETURN(perform(&take, BE_MATRICES(d, a)));
}

be_status be_scale_columns(be_matrix *d, be_matrix *a, be_matrix *norms)
{
    static const be_signature scale = {"scale columns",
                                       BE_SCALE_COLUMNS,
                                       0,
                                       3,
                                       {{"A", BE_UPDATES, BE_AS_GIVEN},
                                        {"`norms`", BE_WRITES, BE_COLUMN_VALUES},
                                        {"d", BE_READS, BE_COLUMN_VALUES}}};
    BE_RETURN(perform(&scale, BE_MATRICES(a, norms, d)));
}

be_status be_sort_descending(be_matrix *values, be_matrix *order)
{
    static const be_signature sort = {
        "sort",
        BE_SORT,
        0,
        2,
        {{"`order`", BE_WRITES, BE_ROW_VALUES}, {"`values`", BE_READS, BE_ROW_VALUES}}};
    BE_RETURN(perform(&sort, BE_MATRICES(order, values)));
}

be_status be_permute_columns(be_matrix *a, be_matrix *order, be_matrix *b)
{
    static const be_signature permute = {"permute columns",
                                         BE_PERMUTE_COLUMNS,
                                         0,
                                         3,
                                         {{"B", BE_WRITES, BE_AS_GIVEN},
                                          {"A", BE_READS, BE_AS_GIVEN},
                                          {"`order`", BE_READS, BE_COLUMN_VALUES}}};
    BE_RETURN(perform(&permute, BE_MATRICES(b, a, order)));
}

be_status be_scale_rows(be_matrix *d, be_matrix *a)
{
    static const be_signature scale = {"scale rows",
                                       BE_MAP,
                                       BE_TIMES,
                                       3,
                                       {{"A", BE_WRITES, BE_AS_GIVEN},
                                        {"A", BE_READS, BE_AS_GIVEN},
                                        {"d", BE_READS, BE_ROW_VALUES}}};
    BE_RETURN(perform(&scale, BE_MATRICES(a, a, d)));
}

be_status be_scale_similar(be_matrix *h, be_matrix *g)
{
    static const be_signature scale = {"scale similar",
                                       BE_MAP,
                                       BE_TIMES_OVER,
                                       4,
                                       {{"G", BE_WRITES, BE_AS_GIVEN},
                                        {"G", BE_READS, BE_AS_GIVEN},
                                        {"h", BE_READS, BE_ROW_VALUES},
                                        {"h", BE_READS, BE_COLUMN_VALUES}}};
    BE_RETURN(perform(&scale, BE_MATRICES(g, g, h, h)));
}

be_status be_divide_permute(be_matrix *d, be_matrix *r, be_matrix *order, be_matrix *t)
{
    static const be_signature divide = {"divide and permute",
                                        BE_DIVIDE_PERMUTE,
                                        0,
                                        4,
                                        {{"T", BE_WRITES, BE_AS_GIVEN},
                                         {"R", BE_READS, BE_AS_GIVEN},
                                         {"d", BE_READS, BE_ROW_VALUES},
                                         {"`order`", BE_READS, BE_COLUMN_VALUES}}};
    BE_RETURN(perform(&divide, BE_MATRICES(t, r, d, order)));
}
