#include "base/numbers.h"
#include "support/test.h"
#include "trace/journal.h"
#include "trace/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITERS = 4, RECORDS_EACH = 20000 };

static be_journal *create(int64_t capacity)
{
    be_journal *journal = NULL;
    assert_int_equal(be_journal_create(capacity, &journal, NULL), BE_OK);
    return journal;
}

static void write_and_die(int writer)
{
    be_journal *journal = be_journal_attach();
    be_journal_enter(journal);
    for (int i = 0; i < RECORDS_EACH; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i % 1000);
        be_journal_add(journal, &(be_record){.kind = BE_RECORD_KERNEL,
                                             .blocks = i % 1000,
                                             .kernel.name = be_journal_add_name(journal, name)});
    }
    if (writer)
        be_journal_leave(journal);
    _exit(0);
}

static void processes_write_side_by_side(void **state)
{
    (void)state;
    be_journal *journal = create(WRITERS * RECORDS_EACH - 5);
    for (int writer = 0; writer < WRITERS; writer++)
        if (fork() == 0)
            write_and_die(writer);
    while (wait(NULL) > 0)
        continue;
    const be_trace trace = be_journal_close(journal);
    assert_true(trace.full && trace.dropped_records == 5);
    assert_true(trace.processes == WRITERS && trace.unfinished_processes == 1);
    assert_int_equal(trace.record_count, WRITERS * RECORDS_EACH - 5);
    for (const be_record *record = trace.records; record < trace.records + trace.record_count;
         record++) {
        assert_int_equal(record->kind, BE_RECORD_KERNEL);
        assert_int_equal(strtol(be_journal_name(journal, record->kernel.name), NULL, 10),
                         record->blocks);
    }
}

static void a_closed_journal_takes_no_more(void **state)
{
    (void)state;
    be_journal *journal = create(2);
    const be_trace trace = be_journal_close(journal);
    be_journal_add(journal, &(be_record){.kind = BE_RECORD_COPY});
    assert_true(!trace.full && trace.records[0].kind == BE_RECORD_NONE);
}

static void names_past_the_limits_are_empty_and_never_wrong(void **state)
{
    (void)state;
    be_journal *journal = create(1);
    int named = 0;
    for (int i = 0; i < 2 * BE_TRACE_NAMES; i++) {
        char name[400];
        snprintf(name, sizeof name, "%0399d", i);
        const char *kept = be_journal_name(journal, be_journal_add_name(journal, name));
        assert_true(!*kept || strcmp(kept, name) == 0);
        named += *kept != '\0';
    }
    assert_in_range(named, 40000, BE_TRACE_NAMES);
}

static void a_foreign_file_is_not_attached(void **state)
{
    (void)state;
    create(1);
    const char *address = getenv("BREAKEVEN_TRACE_JOURNAL");
    FILE *file = address ? fopen(strchr(address, '/'), "r+e") : NULL;
    assert_non_null(file);
    assert_non_null(be_journal_attach());
    fputs("foreign", file);
    fclose(file);
    assert_null(be_journal_attach());
    setenv("BREAKEVEN_TRACE_JOURNAL", "/", 1);
    assert_null(be_journal_attach());
    unsetenv("BREAKEVEN_TRACE_JOURNAL");
    assert_null(be_journal_attach());
}

static void names_are_demangled_and_shortened(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_Z8count_upPfii", "count_up"},
        {"_Z6reduceIfLi256EEvPKT_", "reduce<float, 256>"},
        {"_ZN12_GLOBAL__N_14stepEPFviE", "(anonymous namespace)::step"},
        {"void at::native::reduce<512, at::native::Op<float, at::native::Sum<float>>>(int)",
         "at::native::reduce<...>"},
        {"a_name_of_seventy_characters_0123456789_0123456789_0123456789_the_tail",
         "...seventy_characters_0123456789_0123456789_0123456789_the_tail"},
        {"f", "f"},
        {"_Zbroken", "_Zbroken"},
        {"\033[2J\xff>)", "?[2J?>)"},
        {"", "(unnamed)"}};
    be_journal *journal = create(1);
    for (int i = 0; i < BE_COUNT(cases); i++) {
        char *name = be_demangled_name(journal, be_journal_add_name(journal, cases[i][0]));
        assert_string_equal(be_shorten_name(name).text, cases[i][1]);
        free(name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(processes_write_side_by_side),
        cmocka_unit_test(a_closed_journal_takes_no_more),
        cmocka_unit_test(names_past_the_limits_are_empty_and_never_wrong),
        cmocka_unit_test(a_foreign_file_is_not_attached),
        cmocka_unit_test(names_are_demangled_and_shortened)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
