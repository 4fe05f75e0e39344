#include "report/suites.h"

#include "base/numbers.h"
#include "report/conclusions.h"
#include "report/library_suites.h"

#include <string.h>

/* One set of columns serves a suite's figures, since a table leaves out the empty ones. */
static const be_field gemm_columns[] = {
    {"#label", "variant", BE_AS_TEXT},
    {"n", "n", BE_AS_NUMBER},
    {"repeats", "repeats", BE_AS_NUMBER},
    {"seconds", "time", BE_AS_SECONDS},
    {"copy_seconds", "copies", BE_AS_SECONDS},
    {"compute_seconds", "compute", BE_AS_SECONDS},
    {"#flop_rate", "rate", BE_AS_FLOP_RATE},
    {"spread", "spread", BE_AS_SHARE},
    {"note", "note", BE_AS_TEXT},
    {0},
};

static const be_field precision_columns[] = {
    {"#label", "variant", BE_AS_TEXT},  {"n", "n", BE_AS_NUMBER},
    {"seconds", "time", BE_AS_SECONDS}, {"#flop_rate", "rate", BE_AS_FLOP_RATE},
    {"error", "error", BE_AS_NUMBER},   {"spread", "spread", BE_AS_SHARE},
    {"note", "note", BE_AS_TEXT},       {0},
};

static const be_field vector_columns[] = {
    {"#label", "variant", BE_AS_TEXT},
    {"n", "n", BE_AS_NUMBER},
    {"seconds", "time", BE_AS_SECONDS},
    {"copy_seconds", "copies", BE_AS_SECONDS},
    {"compute_seconds", "compute", BE_AS_SECONDS},
    {"#byte_rate", "bandwidth", BE_AS_BYTE_RATE},
    {"spread", "spread", BE_AS_SHARE},
    {"note", "note", BE_AS_TEXT},
    {0},
};

static const be_field transfer_columns[] = {
    {"#label", "variant", BE_AS_TEXT},
    {"direction", NULL, BE_AS_TEXT},
    {"bytes", "size", BE_AS_BYTES},
    {"seconds", "time", BE_AS_SECONDS},
    {"#byte_rate", "bandwidth", BE_AS_BYTE_RATE},
    {"spread", "spread", BE_AS_SHARE},
    {"note", "note", BE_AS_TEXT},
    {0},
};

static const be_field roofline_columns[] = {
    {"#label", "variant", BE_AS_TEXT},
    {"#intensity", "operations per byte", BE_AS_NUMBER},
    {"#kernel_flop_rate", "rate", BE_AS_OPERATION_RATE},
    {"#kernel_byte_rate", "bandwidth", BE_AS_BYTE_RATE},
    {"spread", "spread", BE_AS_SHARE},
    {"note", "note", BE_AS_TEXT},
    {0},
};

static const be_field intensity_columns[] = {
    {"#label", "variant", BE_AS_TEXT},
    {"operations", "operations", BE_AS_NUMBER},
    {"seconds", "time", BE_AS_SECONDS},
    {"copy_seconds", "copies", BE_AS_SECONDS},
    {"compute_seconds", "compute", BE_AS_SECONDS},
    {"#flop_rate", "rate", BE_AS_OPERATION_RATE},
    {"spread", "spread", BE_AS_SHARE},
    {"note", "note", BE_AS_TEXT},
    {0},
};

static const be_field scale_columns[] = {
    {"#label", "variant", BE_AS_TEXT},
    {"threads", "threads", BE_AS_NUMBER},
    {"block", NULL, BE_AS_NUMBER},
    {"seconds", "time", BE_AS_SECONDS},
    {"#flop_rate", "rate", BE_AS_OPERATION_RATE},
    {"spread", "spread", BE_AS_SHARE},
    {"note", "note", BE_AS_TEXT},
    {0},
};

static const be_field dqmc_columns[] = {
    {"#label", "variant", BE_AS_TEXT},
    {"lattice", "lattice", BE_AS_TEXT},
    {"batch", "walkers", BE_AS_NUMBER},
    {"phase", "phase", BE_AS_TEXT},
    {"sweeps_per_second", "sweeps per second", BE_AS_NUMBER},
    {"seconds", "time", BE_AS_SECONDS},
    {"bound_seconds", "bound", BE_AS_SECONDS},
    {"dgemms", "DGEMMs", BE_AS_NUMBER},
    {"acceptance", "acceptance", BE_AS_SHARE},
    {"error", "wrap error", BE_AS_NUMBER},
    {"spread", "spread", BE_AS_SHARE},
    {"note", "note", BE_AS_TEXT},
    {0},
};

static const be_bar_part within_bound[] = {
    {"bound_seconds", "the bound from flops and bytes", BE_BLUE},
    {0},
};

static const be_bar_part copy_and_compute[] = {
    {"copy_seconds", "copies", BE_RED},
    {"compute_seconds", "compute", BE_BLUE},
    {0},
};

static const be_figure gemm[] = {
    {.title = "Break-even",
     .only = {{"table", "sweep"}},
     .panel = "type",
     .label = "#label",
     .x = {"n", "matrix size n", BE_AS_NUMBER},
     .y = {"#flop_rate", "FLOP/s", BE_AS_FLOP_RATE},
     .columns = gemm_columns,
     .conclude = be_conclude_sweep},
    {.title = "Where the time goes in cuBLAS with copies",
     .only = {{"table", "sweep"}, {"variant", "cublas_copies"}},
     .panel = "type",
     .label = "#size",
     .x = {"n", "n", BE_AS_NUMBER},
     .y = {"seconds", "the rest", BE_AS_SECONDS},
     .bars = {.parts = copy_and_compute, .shares = true},
     .secondary = true,
     .columns = gemm_columns,
     .conclude = be_conclude_copies},
    {.title = "Many small products, or one large",
     .only = {{"table", "classic"}},
     .panel = "type",
     .label = "#label",
     .x = {"n", "n", BE_AS_NUMBER},
     .y = {"seconds", "not split", BE_AS_SECONDS},
     .bars = {.parts = copy_and_compute, .group = "#case"},
     .columns = gemm_columns,
     .conclude = be_conclude_classic},
    {0},
};

static const be_figure precision[] = {
    {.title = "Speed against error",
     .panel = "#size",
     .label = "#label",
     .x = {"error", "relative error", BE_AS_NUMBER},
     .y = {"#flop_rate", "FLOP/s", BE_AS_FLOP_RATE},
     .named_points = true,
     .columns = precision_columns,
     .conclude = be_conclude_precision},
    {0},
};

static const be_figure vector[] = {
    {.title = "Effective bandwidth",
     .panel = "type",
     .label = "#label",
     .x = {"n", "elements n", BE_AS_NUMBER},
     .y = {"#byte_rate", "bytes per second", BE_AS_BYTE_RATE},
     .columns = vector_columns,
     .conclude = be_conclude_vector},
    {0},
};

static const be_figure transfer[] = {
    {.title = "Bandwidth against size",
     .panel = "direction",
     .label = "#label",
     .x = {"bytes", "size of the copy", BE_AS_BYTES},
     .y = {"#byte_rate", "bytes per second", BE_AS_BYTE_RATE},
     .columns = transfer_columns,
     .conclude = be_conclude_transfer},
    {0},
};

static const be_figure intensity[] = {
    {.title = "Roofline, without the copies",
     .label = "#label",
     .x = {"#intensity", "operations per byte", BE_AS_NUMBER},
     .y = {"#kernel_flop_rate", "operations per second", BE_AS_OPERATION_RATE},
     .columns = roofline_columns,
     .conclude = be_conclude_roofline},
    {.title = "Break-even, with the copies",
     .label = "#label",
     .x = {"operations", "operations on each element", BE_AS_NUMBER},
     .y = {"#flop_rate", "operations per second", BE_AS_OPERATION_RATE},
     .columns = intensity_columns,
     .conclude = be_conclude_intensity},
    {.title = "Where the GPU's time goes, working in a register",
     .only = {{"variant", "gpu_register"}},
     .label = "#operations",
     .x = {"operations", "operations", BE_AS_NUMBER},
     .y = {"seconds", "the rest", BE_AS_SECONDS},
     .bars = {.parts = copy_and_compute},
     .secondary = true,
     .columns = intensity_columns,
     .conclude = be_conclude_copies},
    {0},
};

static const be_figure scale[] = {
    {.title = "Throughput against threads",
     .label = "#label",
     .x = {"threads", "threads", BE_AS_NUMBER},
     .y = {"#flop_rate", "operations per second", BE_AS_OPERATION_RATE},
     .columns = scale_columns,
     .conclude = be_conclude_scale},
    {0},
};

static const be_figure dqmc[] = {
    {.title = "Sweeps against sites",
     .only = {{"table", "sweeps"}},
     .label = "#curve",
     .x = {"n", "sites N", BE_AS_NUMBER},
     .y = {"sweeps_per_second", "sweeps per second", BE_AS_NUMBER},
     .columns = dqmc_columns,
     .conclude = be_conclude_sweeps},
    {.title = "The phases of one sweep of all walkers",
     .only = {{"table", "phases"}},
     .panel = "lattice",
     .label = "phase",
     .y = {"seconds", "beyond it", BE_AS_SECONDS},
     .bars = {.parts = within_bound, .group = "#label"},
     .secondary = true,
     .columns = dqmc_columns,
     .conclude = be_conclude_phases},
    {0},
};

static const be_suite_view views[] = {
    {"gemm", "Matrix products", "The product of two n × n matrices.", gemm},
    {"precision", "Precision",
     "One product in each number format. Higher is faster, and further left is more exact.",
     precision},
    {"vector", "Vector addition", "z = x + y: one operation for three numbers moved.", vector},
    {"transfer", "Transfers", "Copies between host and GPU, by the kind of host memory.", transfer},
    {"intensity", "Work per byte", "The same integers, with more and more operations on each.",
     intensity},
    {"hybrid", "CPU and GPU together", "Products in double of m × n × k, from and to host memory.",
     be_hybrid_figures},
    {"kernels", "The library on the GPU", "Operations on matrices that are already there.",
     be_kernels_figures},
    {"rnn", "A recurrent network", "Many small steps, each of which needs the last.",
     be_rnn_figures},
    {"dqmc", "Monte Carlo",
     "Sweeps of the Hubbard model on square lattices, each with one measurement.", dqmc},
    {"scale", "Threads", "How many threads it takes to fill the processor.", scale}};

const be_suite_view *be_suite_view_find(const char *name)
{
    for (int i = 0; i < BE_COUNT(views); i++)
        if (strcmp(views[i].name, name) == 0)
            return &views[i];
    return NULL;
}
