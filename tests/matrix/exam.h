/* What the tests share that every back end sits. CANDIDATE is "host", "sim" or "cuda". */
#ifndef BE_TESTS_EXAM_H
#define BE_TESTS_EXAM_H

#include "must.h"

/* Starts the candidate. Returns 0, or the status that the program should exit with. */
int exam_start(const char *candidate);

extern bool exam_has_gpu;
/* A real GPU is given sizes that the others would take too long over. */
extern bool exam_is_cuda;
extern be_context *exam_context;

/* Seeded: from 0 to count - 1, and from -0.5 to 0.5. */
int draw(int count);
double draw_real(void);

/* A view, of a random layout and alignment, within guards, pinned to the candidate. `values` is a
 * column-major copy. */
typedef struct {
    be_matrix *parent, *matrix;
    be_type type;
    int rows, columns, batch;
    double *values;
} specimen;

/* Filled with draw_real(). */
specimen make_specimen(be_type type, int rows, int columns, int batch);
/* A row or a column, without gaps. */
specimen make_array(be_type type, int length, int batch);
/* A row or a column. */
specimen make_vector(be_type type, int length, int batch);

/* One member serves for all. */
double *at(const specimen *given, int member, int i, int j);
double *along(const specimen *vector, int member, int i);

/* Gives the matrix the specimen's values. */
void push(const specimen *given);

/* Returns what the matrix holds now, as a specimen that owns only its values. Checks the guards,
 * and that the result was made where it was asked for. */
specimen result_of(const specimen *given);

void discard(specimen *const *specimens);
#define DISCARD(...) discard((specimen *const[]){__VA_ARGS__, NULL})

double epsilon_of(be_type type);

/* NaN never passes. */
void expect_near(double value, double wanted, double tolerance, const char *what);

#define EACH_ELEMENT(given)                                                                        \
    for (int member = 0; member < (given).batch; member++)                                         \
        for (int j = 0; j < (given).columns; j++)                                                  \
            for (int i = 0; i < (given).rows; i++)

#endif
