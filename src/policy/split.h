/* How the CPU and the GPU divide one product between them. */
#ifndef BE_POLICY_SPLIT_H
#define BE_POLICY_SPLIT_H

#include "routines/gemm_args.h"

/* The size that is divided. Along k, both sides add to all of C. */
typedef enum { BE_ALONG_M, BE_ALONG_N, BE_ALONG_K } be_axis;

enum { BE_MOST_ROUNDS = 4 };

/* In a round the GPU gets a piece, and the CPU one that should take as long. Each round's times
 * set the next one's share, and a CPU that is done early steals from the rounds to come. So with
 * one round, nothing depends on the clock. */
typedef struct {
    double gpu_share; /* from 0 to 1 */
    int rounds;
    double seconds; /* predicted */
} be_split;

be_axis be_split_axis(const be_gemm_args *call);
int64_t be_split_length(const be_gemm_args *call);

/* That range of the call's axis. */
be_gemm_args be_split_part(const be_gemm_args *call, be_range range);

/* The shape of a part that long. */
be_gemm_args be_split_shape(const be_gemm_args *call, int64_t length);

/* The length of a small piece, for a CPU that is waiting. */
int64_t be_split_morsel(int64_t length);

typedef struct {
    int64_t cpu, gpu;
} be_round;

/* Lengths for round `index`, out of the `left` > 0 that nobody has taken. The last round takes all.
 * The GPU always gets some, and the CPU does if there is more than one. */
be_round be_deal_round(const be_split *split, int index, int64_t length, int64_t left);

/* The share that suits a GPU `factor` times as fast, against the CPU, as the one `share` suits.
 * Neither side's share falls to nothing, or its speed would never be seen again. */
double be_scale_odds(double share, double factor);

/* The factor that be_scale_odds needs to turn one share into another. */
double be_odds_ratio(double from, double to);

/* Moves half of the way, and never far, so that one disturbed call cannot spoil the next ones. */
double be_approach_share(double used, double even);

#endif
