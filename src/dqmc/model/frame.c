#include "dqmc/model/frame.h"

#include <math.h>

be_vector be_vector_add(be_vector a, double factor, be_vector b)
{
    for (int i = 0; i < 3; i++)
        a.at[i] += factor * b.at[i];
    return a;
}

be_vector be_vector_scale(double factor, be_vector vector)
{
    return be_vector_add((be_vector){{0}}, factor, vector);
}

be_vector be_vector_cross(be_vector a, be_vector b)
{
    be_vector product;
    for (int i = 0; i < 3; i++)
        product.at[i] =
            a.at[(i + 1) % 3] * b.at[(i + 2) % 3] - a.at[(i + 2) % 3] * b.at[(i + 1) % 3];
    return product;
}

double be_vector_dot(be_vector a, be_vector b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

/* Returns the signed volume. */
static double fill_duals(be_frame *frame)
{
    const be_vector *axes = frame->axes;
    const double volume = be_vector_dot(axes[0], be_vector_cross(axes[1], axes[2]));
    for (int i = 0; i < 3; i++)
        frame->duals[i] =
            be_vector_scale(1 / volume, be_vector_cross(axes[(i + 1) % 3], axes[(i + 2) % 3]));
    return volume;
}

bool be_frame_make(be_frame *frame, int dimensions, const be_vector *axes)
{
    *frame = (be_frame){.dimensions = dimensions};
    double box = 1;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            frame->axes[i].at[j] = i < dimensions && j < dimensions ? axes[i].at[j] : i == j;
        const double length = sqrt(be_vector_dot(frame->axes[i], frame->axes[i]));
        if (length < 1e-6)
            return false;
        box *= length;
    }
    return fabs(fill_duals(frame)) > 1e-4 * box;
}

be_frame be_frame_of(const be_frame *frame, const be_steps_matrix *vectors)
{
    be_frame larger = *frame;
    for (int i = 0; i < 3; i++)
        larger.axes[i] = be_frame_vector(frame, vectors->rows[i]);
    fill_duals(&larger);
    return larger;
}

be_frame be_frame_reduced(const be_frame *frame)
{
    be_frame reduced = *frame;
    be_vector *axes = reduced.axes;
    for (int pass = 0; pass < 32; pass++) {
        for (int i = 0; i < frame->dimensions; i++) {
            for (int j = 0; j < frame->dimensions; j++) {
                const double overlap =
                    be_vector_dot(axes[i], axes[j]) / be_vector_dot(axes[j], axes[j]);
                if (i != j && fabs(overlap) > 0.501)
                    axes[i] = be_vector_add(axes[i], -round(overlap), axes[j]);
            }
        }
    }
    fill_duals(&reduced);
    return reduced;
}

be_vector be_frame_vector(const be_frame *frame, be_steps steps)
{
    be_vector vector = {{0}};
    for (int i = 0; i < 3; i++)
        vector = be_vector_add(vector, (double)steps.at[i], frame->axes[i]);
    return vector;
}

bool be_frame_steps(const be_frame *frame, be_vector vector, double tolerance, be_steps *steps)
{
    bool fits = true;
    for (int i = 0; i < 3; i++) {
        const double along = be_vector_dot(vector, frame->duals[i]);
        const bool counts = i < frame->dimensions && fabs(along) <= BE_MOST_STEPS;
        steps->at[i] = counts ? (int64_t)(along + copysign(0.5, along)) : 0;
        fits &= fabs(along - (double)steps->at[i]) <= tolerance;
    }
    return fits;
}

int be_frame_images(const be_frame *frame, be_vector vector, be_vector images[27])
{
    images[0] = vector;
    for (int i = 0; i < frame->dimensions; i++)
        images[0] = be_vector_add(images[0], -round(be_vector_dot(vector, frame->duals[i])),
                                  frame->axes[i]);
    int count = 1;
    for (int i = 0; i < frame->dimensions; i++, count *= 3) {
        for (int j = 0; j < count; j++) {
            images[count + j] = be_vector_add(images[j], 1, frame->axes[i]);
            images[2 * count + j] = be_vector_add(images[j], -1, frame->axes[i]);
        }
    }
    return count;
}

be_vector be_frame_shortest(const be_frame *frame, be_vector vector)
{
    be_vector images[27];
    const int count = be_frame_images(frame, vector, images);
    for (int i = 0; i < count; i++)
        if (be_vector_dot(images[i], images[i]) < be_vector_dot(vector, vector) * (1 - 1e-9))
            vector = images[i];
    return vector;
}
