/* Cartesian vectors, and their relation to the vectors of a lattice. */
#ifndef BE_DQMC_MODEL_FRAME_H
#define BE_DQMC_MODEL_FRAME_H

#include "dqmc/model/supercell.h"

/* A vector of more primitive steps is no lattice vector, so that their products fit 64 bits. */
enum { BE_MOST_STEPS = 4096 };

typedef struct {
    double at[3];
} be_vector;

/* The first `dimensions` axes are periodic and lie in as many coordinates. The others are unit
 * vectors. The product of axes[i] and duals[j] is 1 if i = j, and otherwise 0. */
typedef struct {
    int dimensions;
    be_vector axes[3], duals[3];
} be_frame;

be_vector be_vector_add(be_vector a, double factor, be_vector b);
be_vector be_vector_scale(double factor, be_vector vector);
be_vector be_vector_cross(be_vector a, be_vector b);
double be_vector_dot(be_vector a, be_vector b);

/* False if the axes span no volume to speak of. */
bool be_frame_make(be_frame *frame, int dimensions, const be_vector *axes);

/* The frame of a supercell. */
be_frame be_frame_of(const be_frame *frame, const be_steps_matrix *vectors);

/* Another basis of the same lattice, of short vectors. */
be_frame be_frame_reduced(const be_frame *frame);

be_vector be_frame_vector(const be_frame *frame, be_steps steps);

/* Whether `vector` is a lattice vector, to `tolerance` of each axis. *steps is the nearest. */
bool be_frame_steps(const be_frame *frame, be_vector vector, double tolerance, be_steps *steps);

/* The images of `vector` that lie around the origin, among them the shortest if the frame is
 * reduced. Returns their number. */
int be_frame_images(const be_frame *frame, be_vector vector, be_vector images[27]);

be_vector be_frame_shortest(const be_frame *frame, be_vector vector);

#endif
