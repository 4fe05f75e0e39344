#include "routines/table.h"

#include "base/numbers.h"
#include "routines/expand.h"
#include "routines/family.h"

#include <stddef.h>

#define NETLIB(interface, NAME, family, ...) extern const be_family be_##family##_family;
#define KERNEL(NAME, name, family, ...) extern const be_family be_##family##_family;
#include "routines/routines.def"

const be_family be_timed_family;

#define FIELD(name) offsetof(be_call, name)
#define PLACE_OPTION FIELD
#define PLACE_SIZE FIELD
#define PLACE_SCALAR FIELD
#define PLACE_REAL FIELD
#define PLACE_MATRIX FIELD
#define PLACE_VECTOR FIELD
#define PLACE_ARRAY FIELD
#define PLACE_REALS FIELD
#define PLACE_INTEGERS FIELD
#define PLACE_FOUND(name) FIELD(found)
#define PLACE_GIVEN_REAL(name) FIELD(given.name)
#define PLACE_GIVEN_INTEGER PLACE_GIVEN_REAL
#define PLACE_WORK FIELD
#define PLACE_LENGTH FIELD
#define PLACE_LEADING(name) 0
#define PLACE_STRIDE(name) 0
#define PLACE_LETTER(name) 0
#define PLACE_OTHER(name) 0

#define SYMBOL(name, type, ...) [type] = #name,
#define ONE(...) +1 /* NOLINT(bugprone-macro-parentheses): a term of a sum */
#define ARGUMENT(unused, KIND, name) {BE_##KIND##_ARGUMENT, PLACE_##KIND(name)},

const be_routine_entry be_routines[BE_ROUTINE_COUNT] = {
#define NETLIB(interface, NAME, of, names, volume, ...)                                            \
    {interface, .family = &be_##of##_family, .symbols = {BE_EACH_NAME(SYMBOL, names, )},           \
     .count = BE_EACH_ARGUMENT(ONE, , __VA_ARGS__),                                                \
     .arguments = {BE_EACH_ARGUMENT(ARGUMENT, , __VA_ARGS__)}},
#define KERNEL(NAME, function, of, volume, letters)                                                \
    {BE_KERNEL, .family = &be_##of##_family, .name = #function, .kinds = (letters)},
#include "routines/routines.def"
};

bool be_has_argument(be_routine routine, be_argument_kind kind)
{
    for (int i = 0; i < be_routines[routine].count; i++)
        if (be_routines[routine].arguments[i].kind == kind)
            return true;
    return false;
}

be_name be_routine_name(be_routine routine, be_type type)
{
    const be_routine_entry *entry = &be_routines[routine];
    be_name name = {""};
    if (entry->name)
        stpcpy(name.text, entry->name);
    else if (entry->symbols[type])
        stpcpy(name.text, entry->symbols[type])[-1] = 0;
    return name;
}

int64_t be_kind_bytes(char kind, be_type type)
{
    return kind == 't' || kind == 'v' ? be_element_bytes(type)
           : kind == 'r'              ? be_element_bytes(be_real_type(type))
           : kind == 'd'              ? 8
           : kind == 'i'              ? 4
                                      : 1;
}

/* An entry's volume is in terms of its sizes and options. */
void be_call_volume(const be_call *call, int64_t volume[3])
{
#define LOCAL(name, ...) __attribute__((unused)) const char name = call->name;
    BE_OPTIONS(LOCAL)
    const int64_t m = call->m;
    const int64_t n = call->n;
    const int64_t k = call->k;
    const int64_t nrhs = call->nrhs;
    const int64_t kl = call->kl;
    const int64_t kd = call->kd;
#define CASE(NAME, sizes)                                                                          \
    if (call->routine == BE_##NAME)                                                                \
        memcpy(volume, (const int64_t[]){BE_UNWRAP sizes}, 3 * sizeof *volume);
#define NETLIB(interface, NAME, family, names, sizes, ...) CASE(NAME, sizes)
#define KERNEL(NAME, name, family, sizes, ...) CASE(NAME, sizes)
#include "routines/routines.def"
}
