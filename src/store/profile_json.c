#include "store/profile_json.h"

#include "base/numbers.h"
#include "policy/predict.h"
#include "routines/gemm_args.h"

#include <math.h>
#include <stdio.h>

static const char *const shape_names[BE_SHAPE_COUNT] = {"square", "thin_m", "thin_n", "thin_k"};
static const char *const link_names[BE_LINK_COUNT] = {"pinned", "pageable", "staged_alone",
                                                      "staged"};
static const char *const direction_names[BE_DIRECTION_COUNT] = {"up", "down", "both"};

/* A list of [work, seconds]. */
static json_t *curve_to_json(const be_curve *curve)
{
    json_t *points = json_array();
    for (int i = 0; i < curve->count; i++)
        json_array_append_new(points,
                              json_pack("[ff]", curve->points[i].work, curve->points[i].seconds));
    return points;
}

static json_t *curves_to_json(const be_curve *curves, const char *const *names, int count)
{
    json_t *object = json_object();
    for (int i = 0; i < count; i++)
        json_object_set_new(object, names[i], curve_to_json(&curves[i]));
    return object;
}

/* Of the types that `precision` serves. */
static json_t *products_to_json(const be_gemm_curves *curves, be_precision precision)
{
    json_t *object = json_object();
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        if (be_precision_serves(precision, type))
            json_object_set_new(object, be_routine_name(BE_GEMM, type).text,
                                curves_to_json(curves->of[type], shape_names, BE_SHAPE_COUNT));
    return object;
}

static json_t *gpu_to_json(const be_gpu_profile *gpu)
{
    json_t *links = json_object();
    for (be_link link = 0; link < BE_LINK_COUNT; link++)
        json_object_set_new(links, link_names[link],
                            curves_to_json(gpu->link[link], direction_names, BE_DIRECTION_COUNT));
    return json_pack(
        "{so si sI sf sf so so* so* so}", "name", be_json_text(gpu->name), "threads", gpu->threads,
        "memory_bytes", (json_int_t)gpu->memory_bytes, "start_seconds", gpu->start_seconds,
        "launch_seconds", gpu->launch_seconds, "resident",
        products_to_json(&gpu->resident, BE_PRECISION_NATIVE), "tf32",
        gpu->has_tf32 ? products_to_json(&gpu->other, BE_PRECISION_TF32) : NULL, "emulated_fp64",
        gpu->has_emulated ? products_to_json(&gpu->other, BE_PRECISION_EMULATED) : NULL, "link",
        links);
}

json_t *be_machine_to_json(const be_machine_profile *machine)
{
    return json_pack("{so si so* sb so so*}", "cpu", be_json_text(machine->cpu), "cores",
                     machine->cores, "usable_cores",
                     machine->usable_cores ? json_integer(machine->usable_cores) : NULL,
                     "provisional", machine->is_provisional, "small",
                     products_to_json(&machine->small, BE_PRECISION_NATIVE), "gpu",
                     machine->gpu.measured ? gpu_to_json(&machine->gpu) : NULL);
}

static json_t *routines_to_json(const be_blas_profile *blas)
{
    json_t *object = json_object();
    for (be_routine routine = 0; be_routines[routine].interface <= BE_LAPACK; routine++) {
        for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
            const be_routine_time *timed = &blas->routines[routine][type];
            if (timed->seconds == 0)
                continue;
            json_t *sizes = json_array();
            for (int i = 0; i < BE_COUNT(timed->sizes) && timed->sizes[i]; i++)
                json_array_append_new(sizes, json_integer(timed->sizes[i]));
            json_object_set_new(object, be_routine_name(routine, type).text,
                                json_pack("{so sf}", "sizes", sizes, "seconds", timed->seconds));
        }
    }
    return object;
}

json_t *be_blas_to_json(const be_blas_profile *blas)
{
    json_t *corrections = json_object();
    for (be_type type = 0; type < BE_TYPE_COUNT; type++) {
        json_t *grid = json_array();
        for (int i = 0; i < BE_GRID_POINTS; i++)
            json_array_append_new(grid, json_real(blas->corrections[type][i]));
        json_object_set_new(corrections, be_routine_name(BE_GEMM, type).text, grid);
    }
    return json_pack("{so si so so so so}", "identity", be_json_text(blas->identity), "threads",
                     blas->threads, "one_thread",
                     products_to_json(&blas->one_thread, BE_PRECISION_NATIVE), "all_threads",
                     products_to_json(&blas->all_threads, BE_PRECISION_NATIVE), "corrections",
                     corrections, "routines", routines_to_json(blas));
}

json_t *be_history_to_json(const be_history *history)
{
    json_t *list = json_array();
    for (const be_past_call *call = history->calls; call < history->calls + history->count; call++)
        json_array_append_new(list,
                              json_pack("{ss ss si sI sI sI sf sI}", "routine", call->routine.text,
                                        "options", call->options, "threads", call->threads, "m",
                                        (json_int_t)call->sizes[0], "n", (json_int_t)call->sizes[1],
                                        "k", (json_int_t)call->sizes[2], "seconds", call->seconds,
                                        "date", (json_int_t)call->date));
    return list;
}

/* Reading goes on after a fault, and remembers the first. */
typedef struct {
    const char *path;
    be_error *error;
    be_status status;
} reader;

static void reject(reader *in, const char *name, const char *wanted)
{
    if (in->status == BE_OK)
        in->status =
            BE_FAIL(in->error, BE_ERROR_INPUT, "%s: \"%s\" must be %s", in->path, name, wanted);
}

static double read_number(reader *in, json_t *object, const char *name, double least, double most)
{
    const double value = json_number_value(json_object_get(object, name));
    if (value >= least && value <= most)
        return value;
    char wanted[64];
    snprintf(wanted, sizeof wanted, "a number from %g to %g", least, most);
    reject(in, name, wanted);
    return least;
}

static void read_text(reader *in, json_t *object, const char *name, char *text, size_t size)
{
    const char *value = json_string_value(json_object_get(object, name));
    if (!value)
        reject(in, name, "text");
    snprintf(text, size, "%s", value ? value : "");
}

static bool read_curve(json_t *points, be_curve *curve)
{
    curve->count = 0;
    for (size_t i = 0; i < json_array_size(points); i++) {
        double work = 0;
        double seconds = 0;
        if (json_unpack(json_array_get(points, i), "[FF!]", &work, &seconds) != 0 ||
            !be_curve_add(curve, work, seconds))
            return false;
    }
    return curve->count > 0;
}

static void read_curves(reader *in, json_t *parent, const char *parent_name, const char *group,
                        const char *const *names, int count, be_curve *curves)
{
    json_t *object = json_object_get(json_object_get(parent, parent_name), group);
    for (int i = 0; i < count; i++) {
        if (read_curve(json_object_get(object, names[i]), &curves[i]))
            continue;
        char name[64];
        snprintf(name, sizeof name, "%s.%s.%s", parent_name, group, names[i]);
        reject(in, name, "a list of 1 to 32 positive [work, seconds] pairs, by rising work");
    }
}

static void read_products(reader *in, json_t *object, const char *name, be_precision precision,
                          be_gemm_curves *curves)
{
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        if (be_precision_serves(precision, type))
            read_curves(in, object, name, be_routine_name(BE_GEMM, type).text, shape_names,
                        BE_SHAPE_COUNT, curves->of[type]);
}

static int read_threads(reader *in, json_t *object, const char *name)
{
    return (int)read_number(in, object, name, 1, 1e6);
}

static void read_gpu(reader *in, json_t *object, be_gpu_profile *gpu)
{
    gpu->measured = true;
    read_text(in, object, "name", gpu->name, sizeof gpu->name);
    gpu->threads = read_threads(in, object, "threads");
    gpu->memory_bytes = (int64_t)read_number(in, object, "memory_bytes", 1, 1e16);
    gpu->start_seconds = read_number(in, object, "start_seconds", 1e-12, 1e6);
    gpu->launch_seconds = read_number(in, object, "launch_seconds", 1e-12, 1e6);
    read_products(in, object, "resident", BE_PRECISION_NATIVE, &gpu->resident);
    gpu->other = gpu->resident;
    gpu->has_tf32 = json_object_get(object, "tf32");
    gpu->has_emulated = json_object_get(object, "emulated_fp64");
    if (gpu->has_tf32)
        read_products(in, object, "tf32", BE_PRECISION_TF32, &gpu->other);
    if (gpu->has_emulated)
        read_products(in, object, "emulated_fp64", BE_PRECISION_EMULATED, &gpu->other);
    for (be_link link = 0; link < BE_LINK_COUNT; link++)
        read_curves(in, object, "link", link_names[link], direction_names, BE_DIRECTION_COUNT,
                    gpu->link[link]);
}

be_status be_machine_from_json(const char *path, json_t *object, be_machine_profile *machine,
                               be_error *error)
{
    reader in = {path, error, BE_OK};
    be_guess_machine(machine, read_threads(&in, object, "cores"));
    read_text(&in, object, "cpu", machine->cpu, sizeof machine->cpu);
    if (json_object_get(object, "usable_cores"))
        machine->usable_cores = read_threads(&in, object, "usable_cores");
    machine->is_provisional = json_is_true(json_object_get(object, "provisional"));
    read_products(&in, object, "small", BE_PRECISION_NATIVE, &machine->small);
    if (json_object_get(object, "gpu"))
        read_gpu(&in, json_object_get(object, "gpu"), &machine->gpu);
    machine->measured = in.status == BE_OK;
    return in.status;
}

static void read_corrections(reader *in, json_t *grid, double *corrections)
{
    for (size_t i = 0; i < BE_GRID_POINTS; i++) {
        const json_t *value = json_array_get(grid, i);
        corrections[i] = json_number_value(value);
        if (!json_is_number(value) || fabs(corrections[i]) > 20)
            reject(in, "corrections", "125 numbers from -20 to 20 for each routine");
    }
}

static void read_routines(reader *in, json_t *routines, be_blas_profile *blas)
{
    memset(blas->routines, 0, sizeof blas->routines);
    for (be_routine routine = 0; be_routines[routine].interface <= BE_LAPACK; routine++) {
        for (be_type type = 0; in->status == BE_OK && type < BE_TYPE_COUNT; type++) {
            const be_name name = be_routine_name(routine, type);
            json_t *timed = *name.text ? json_object_get(routines, name.text) : NULL;
            if (!timed)
                continue;
            int64_t sizes[3];
            for (size_t i = 0; i < 3; i++)
                sizes[i] =
                    be_clamp(json_integer_value(json_array_get(json_object_get(timed, "sizes"), i)),
                             0, INT32_MAX);
            const double seconds = read_number(in, timed, "seconds", 1e-12, 1e7);
            if (!be_note_routine_time(blas, routine, type, sizes, seconds))
                reject(in, name.text, "timed with positive sizes that it accepts");
        }
    }
}

be_status be_blas_from_json(const char *path, json_t *object, be_blas_profile *blas,
                            be_error *error)
{
    reader in = {path, error, BE_OK};
    read_text(&in, object, "identity", blas->identity, sizeof blas->identity);
    blas->threads = read_threads(&in, object, "threads");
    read_products(&in, object, "one_thread", BE_PRECISION_NATIVE, &blas->one_thread);
    read_products(&in, object, "all_threads", BE_PRECISION_NATIVE, &blas->all_threads);
    for (be_type type = 0; type < BE_TYPE_COUNT; type++)
        read_corrections(&in,
                         json_object_get(json_object_get(object, "corrections"),
                                         be_routine_name(BE_GEMM, type).text),
                         blas->corrections[type]);
    read_routines(&in, json_object_get(object, "routines"), blas);
    blas->measured = in.status == BE_OK;
    return in.status;
}

static void read_past_call(reader *in, json_t *object, be_past_call *call)
{
    static const char *const size_names[] = {"m", "n", "k"};
    read_text(in, object, "routine", call->routine.text, sizeof call->routine.text);
    read_text(in, object, "options", call->options, sizeof call->options);
    call->threads = read_threads(in, object, "threads");
    for (int i = 0; i < 3; i++)
        call->sizes[i] = (int64_t)read_number(in, object, size_names[i], 1, 1e15);
    call->seconds = read_number(in, object, "seconds", 1e-12, 1e7);
    call->date = (int64_t)read_number(in, object, "date", 1, 1e15);
}

be_status be_history_from_json(const char *path, json_t *list, be_history *history, be_error *error)
{
    reader in = {path, error, BE_OK};
    const size_t count = json_array_size(list);
    if (count == 0 || count > BE_HISTORY_LENGTH)
        reject(&in, "history", "a list of 1 to 256 calls");
    for (size_t i = 0; in.status == BE_OK && i < count; i++)
        read_past_call(&in, json_array_get(list, i), &history->calls[i]);
    history->count = in.status == BE_OK ? (int)count : 0;
    return in.status;
}
