#include "dqmc/run/sitting.h"

#include "dqmc/run/checkpoint.h"

#include <stdarg.h>

void be_tell(const be_sitting *sitting, void (*listener)(const char *), const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (be_is_first_rank(sitting))
        listener(line);
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

be_error be_sitting_setting(const be_sitting *sitting)
{
    const be_squad *squad = &sitting->squad;
    const int64_t walkers = sitting->state.fields.walkers;
    const int ranks = sitting->job.ranks->place.size;
    be_error words;
    be_describe(&words, "%lld walker%s on ", (long long)walkers, plural(walkers));
    if (ranks > 1)
        be_describe(&words, "%s%d ranks, each with ", words.message, ranks);
    if (!squad->card)
        be_describe(&words, "%s%d CPU thread%s", words.message, squad->count, plural(squad->count));
    else
        be_describe(&words, "%sa GPU (%s)", words.message, be_processor_card(squad->card)->name);
    if (squad->card && squad->count && squad->workers[0].turns > 1)
        be_describe(&words, "%s, in %lld turns", words.message, (long long)squad->workers[0].turns);
    return words;
}

be_status be_sitting_save(be_sitting *sitting, bool is_finished, be_error *error)
{
    const be_status status =
        be_outputs_claim(&sitting->outputs, false, sitting->wishes->audience.note, error);
    if (status != BE_OK)
        return status;
    be_archive checkpoint = be_checkpoint_draft(sitting->outputs.paths[BE_CHECKPOINT_FILE].text,
                                                &sitting->job, &sitting->state, is_finished);
    return be_archive_close(&checkpoint, error);
}
