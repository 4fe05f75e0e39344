#include "dqmc/run/simulation.h"

#include "dqmc/run/checkpoint.h"

#include <stdarg.h>

void be_tell(const be_simulation *run, void (*listener)(const char *), const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (be_is_first_rank(run))
        listener(line);
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

be_error be_simulation_setting(const be_simulation *run)
{
    const be_worker_pool *pool = &run->pool;
    const int64_t walkers = run->state.fields.walkers;
    const int ranks = run->job.ranks->place.size;
    be_error words;
    be_describe(&words, "%lld walker%s on ", (long long)walkers, plural(walkers));
    if (ranks > 1)
        be_describe(&words, "%s%d ranks, each with ", words.message, ranks);
    if (!pool->gpu)
        be_describe(&words, "%s%d CPU thread%s", words.message, pool->count, plural(pool->count));
    else
        be_describe(&words, "%sa GPU (%s)", words.message, be_processor_gpu(pool->gpu)->name);
    if (pool->gpu && pool->count && pool->workers[0].turns > 1)
        be_describe(&words, "%s, in %lld turns", words.message, (long long)pool->workers[0].turns);
    return words;
}

be_status be_simulation_create_pool(be_simulation *run, be_error *error)
{
    be_worker_pool *pool = &run->pool;
    const be_status status =
        be_pool_create(pool, &run->job, &run->state, run->decision.setting.kind, error);
    if (status == BE_OK && run->options->profiles && pool->count) {
        be_processor_reset_regions(pool->workers[0].processor);
        be_processor_profile(pool->workers[0].processor, true);
    }
    return be_ranks_agree(run->job.ranks, status, error);
}

be_status be_simulation_save(be_simulation *run, bool is_finished, be_error *error)
{
    const be_status status =
        be_outputs_claim(&run->outputs, false, run->options->reporter.note, error);
    if (status != BE_OK)
        return status;
    be_archive checkpoint = be_checkpoint_draft(run->outputs.paths[BE_CHECKPOINT_FILE].text,
                                                &run->job, &run->state, is_finished);
    return be_archive_close(&checkpoint, error);
}
