#include "machines.h"

#include "base/numbers.h"

#include <stdlib.h>

const machine_sheet server_sheet = {500e9, 50e12, 50e12, 40e9, 80 * BE_GIB};
const machine_sheet desktop_sheet = {500e9, 16e12, 0.25e12, 12e9, 8 * BE_GIB};

static void fill(be_gemm_curves *curves, double latency, double float_flops, double double_flops,
                 double thin_share)
{
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        for (be_shape shape = 0; shape < BE_SHAPE_COUNT; shape++)
            curves->of[type][shape] =
                be_curve_line(latency, (be_is_double(type) ? double_flops : float_flops) *
                                           (shape == BE_SQUARE ? 1 : thin_share));
}

be_profile *make_profile(machine_sheet sheet)
{
    be_profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        abort();
    const double core = sheet.cpu_flops / 16;
    be_gpu_profile *gpu = &profile->machine.gpu;
    *gpu = (be_gpu_profile){.measured = true,
                            .threads = 12,
                            .memory_bytes = sheet.memory_bytes,
                            .start_seconds = 0.5,
                            .launch_seconds = 10e-6};
    profile->blas.threads = 16;
    fill(&profile->machine.small, 10e-9, 1.8 * core, 0.9 * core, 0.5);
    fill(&profile->blas.one_thread, 60e-9, 2 * core, core, 0.5);
    fill(&profile->blas.all_threads, 5e-6, 2 * sheet.cpu_flops, sheet.cpu_flops, 0.25);
    fill(&gpu->resident, gpu->launch_seconds, sheet.float_flops, sheet.double_flops, 0.1);
    for (be_link link = 0; link < BE_LINK_COUNT; link++)
        for (be_direction way = 0; way < BE_DIRECTION_COUNT; way++)
            gpu->link[link][way] =
                be_curve_line(15e-6, sheet.link_bytes * (link == BE_LINK_STAGED_ALONE ? 0.25
                                                         : way == BE_BOTH_WAYS        ? 2
                                                                                      : 1));
    return profile;
}

static void stretch(be_curve *curves, int count, double factor)
{
    for (be_curve *curve = curves; curve < curves + count; curve++)
        for (int i = 0; i < curve->count; i++)
            curve->points[i].seconds *= factor;
}

void distort(be_profile *profile, be_route route, double factor)
{
    be_gpu_profile *gpu = &profile->machine.gpu;
    be_gemm_curves *products[BE_ROUTE_COUNT] = {&profile->blas.all_threads, &profile->machine.small,
                                                &gpu->resident};
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        stretch(products[route]->of[type], BE_SHAPE_COUNT, factor);
    for (be_link link = 0; route == BE_ROUTE_GPU && link < BE_LINK_COUNT; link++)
        stretch(gpu->link[link], BE_DIRECTION_COUNT, factor);
}

be_prediction predict(machine_sheet sheet, be_type type, int64_t m, int64_t n, int64_t k,
                      be_resources resources)
{
    be_profile *profile = make_profile(sheet);
    const be_gemm_args call = be_gemm_plain(type, m, n, k);
    const be_prediction prediction = be_predict_gemm(profile, &call, &resources);
    free(profile);
    return prediction;
}
