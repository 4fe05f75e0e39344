#include "backend/cuda/trace/calls.h"

#include "backend/cuda/trace/library.h"
#include "base/numbers.h"
#include "timing/clock.h"

#include <fnmatch.h>

enum { MOST_CALLS = 2048 };

static uint8_t call_kinds[MOST_CALLS];

/* Calls go by name, since each release adds variants with numbers of their own. */
static be_record_kind kind_of_call(const char *name)
{
    static const struct {
        const char *pattern;
        be_record_kind kind;
    } rules[] = {
        {"cu@(DevicePrimaryCtxRe|CtxCreate|CtxDestroy|ModuleLoad|LibraryLoad|Link)*",
         BE_RECORD_START_UP},
        {"cuMemcpy*", BE_RECORD_COPY_CALL},
        {"cuMem@(Alloc|Free|HostAlloc|HostRegister|HostUnregister|Create|Release|Map|Unmap)*",
         BE_RECORD_ALLOCATION}};
    for (int i = 0; i < BE_COUNT(rules); i++)
        if (fnmatch(rules[i].pattern, name, FNM_EXTMATCH) == 0)
            return rules[i].kind;
    return BE_RECORD_NONE;
}

void be_calls_file(be_journal *journal, be_record_kind kind, int64_t start_nanoseconds)
{
    be_journal_add(journal, &(be_record){.kind = (uint8_t)kind,
                                         .start_nanoseconds = start_nanoseconds,
                                         .end_nanoseconds = be_now_nanoseconds()});
}

static void CUPTIAPI observe(void *journal, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *details)
{
    const CUpti_CallbackData *call = details;
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API || id >= MOST_CALLS || !call_kinds[id])
        return;
    if (call->callbackSite == CUPTI_API_ENTER)
        *call->correlationData = (uint64_t)be_now_nanoseconds();
    else
        be_calls_file(journal, call_kinds[id], (int64_t)*call->correlationData);
}

be_status be_calls_watch(be_journal *journal, be_error *error)
{
    CUpti_SubscriberHandle subscriber = NULL;
    const CUptiResult result = be_cupti.cuptiSubscribe(&subscriber, observe, journal);
    for (uint32_t id = 1; result == CUPTI_SUCCESS && id < MOST_CALLS; id++) {
        const char *name = NULL;
        if (be_cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS &&
            name)
            call_kinds[id] = (uint8_t)kind_of_call(name);
        if (call_kinds[id])
            be_cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    return be_cupti_check(result, "attach to the program", error);
}
