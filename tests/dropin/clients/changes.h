/* The places where a matrix can live, and the ways in which it can change there. */
#ifndef CHANGES_H
#define CHANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { MAPPED, HUGE_PAGES, HEAP, SHARED, PRIVATE_FILE, PINNED, HOME_COUNT } home_kind;

typedef struct {
    home_kind kind;
    int order;
    bool is_sparse; /* so that a few samples of it show no change */
    double *elements;
    char *block; /* begins a little before them, and ends a little after */
    size_t block_bytes;
    int file; /* that it maps, or the io_uring that has pinned it */
} matrix;

/* Seeds `below`. Exits with 77 if this system has no such home. */
void make_matrix(matrix *home, const char *kind, uint64_t seed);
int below(int limit);

void store_one(matrix *home);

/* In a random way, which may move it. Most change so few elements that only the kernel can tell. */
void change_matrix(matrix *home);

#endif
