#include "dqmc/model/keys.h"

#include "base/numbers.h"
#include "dqmc/model/hubbard.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { PATH, WHOLE, REAL, POSITIVE, SEED, TWIST, CHANNEL } key_kind;

#define MOST_SWEEPS 1e12

static const struct {
    const char *name;
    key_kind kind;
    double fallback;
    double least, most; /* of a whole number */
} table[BE_KEYS] = {
    [BE_KEY_OFILE] = {"ofile", PATH, 0, 0, 0},
    [BE_KEY_GFILE] = {"gfile", PATH, 0, 0, 0},
    [BE_KEY_NX] = {"nx", WHOLE, 4, 1, BE_MOST_SITES},
    [BE_KEY_NY] = {"ny", WHOLE, 4, 1, BE_MOST_SITES},
    [BE_KEY_BCOND] = {"bcond", TWIST, 0, 0, 0},
    [BE_KEY_BCOND_UP] = {"bcond_up", TWIST, 0, 0, 0},
    [BE_KEY_BCOND_DN] = {"bcond_dn", TWIST, 0, 0, 0},
    [BE_KEY_FLUX] = {"flux", REAL, 0, 0, 0},
    [BE_KEY_U] = {"U", REAL, 0, 0, 0},
    [BE_KEY_T] = {"t", REAL, 1, 0, 0},
    [BE_KEY_T_UP] = {"t_up", REAL, 1, 0, 0},
    [BE_KEY_T_DN] = {"t_dn", REAL, 1, 0, 0},
    [BE_KEY_TP] = {"tp", REAL, 0, 0, 0},
    [BE_KEY_MU] = {"mu", REAL, 0, 0, 0},
    [BE_KEY_MU_UP] = {"mu_up", REAL, 0, 0, 0},
    [BE_KEY_MU_DN] = {"mu_dn", REAL, 0, 0, 0},
    [BE_KEY_DENSITY] = {"density", POSITIVE, 0, 0, 0},
    [BE_KEY_L] = {"L", WHOLE, 12, 1, BE_MOST_SLICES},
    [BE_KEY_DTAU] = {"dtau", POSITIVE, 0.125, 0, 0},
    [BE_KEY_BETA] = {"beta", POSITIVE, 0, 0, 0},
    [BE_KEY_PROJECTOR] = {"projector", WHOLE, 0, 0, 1},
    [BE_KEY_THETA] = {"theta", POSITIVE, 0, 0, 0},
    [BE_KEY_N_UP] = {"n_up", WHOLE, 0, 0, BE_MOST_SITES},
    [BE_KEY_N_DN] = {"n_dn", WHOLE, 0, 0, BE_MOST_SITES},
    [BE_KEY_SYMMETRIC] = {"symmetric", WHOLE, 0, 0, 1},
    [BE_KEY_CHANNEL] = {"channel", CHANNEL, 0, 0, 0},
    [BE_KEY_NWARM] = {"nwarm", WHOLE, 1000, 0, MOST_SWEEPS},
    [BE_KEY_NPASS] = {"npass", WHOLE, 5000, 1, MOST_SWEEPS},
    [BE_KEY_TAUSK] = {"tausk", WHOLE, 1, 1, 1e6},
    [BE_KEY_EVERY_WRAP] = {"every_wrap", WHOLE, 0, 0, 1},
    [BE_KEY_NBIN] = {"nbin", WHOLE, 10, 2, 1e4},
    [BE_KEY_NTRY] = {"ntry", WHOLE, 1, 0, 1e6},
    [BE_KEY_TDM] = {"tdm", WHOLE, 0, 0, 1e6},
    [BE_KEY_SEED] = {"seed", SEED, 0, 0, 0},
    [BE_KEY_NORTH] = {"north", WHOLE, 12, 1, BE_MOST_SLICES},
    [BE_KEY_NWRAP] = {"nwrap", WHOLE, 12, 1, BE_MOST_SLICES},
    [BE_KEY_FIXWRAP] = {"fixwrap", WHOLE, 0, 0, 1e6},
    [BE_KEY_DIFFLIM] = {"difflim", POSITIVE, 0.001, 0, 0},
    [BE_KEY_ERRRATE] = {"errrate", POSITIVE, 0.001, 0, 0},
    [BE_KEY_HSF] = {"HSF", WHOLE, -1, -1, 2},
    [BE_KEY_HSFIN] = {"HSFin", PATH, 0, 0, 0},
    [BE_KEY_HSFOUT] = {"HSFout", PATH, 0, 0, 0},
    [BE_KEY_HSFTYPE] = {"HSFtype", WHOLE, 0, 0, 1},
};

static const char no_tuning[] = "the rule of acceptance is not tuned";
static const char no_continuous[] = "it belongs to continuous fields";
static const char unused[] = "QUEST does not use it either";

static const struct {
    const char *name, *reason;
} idle_keys[] = {
    {"gamma", no_tuning},
    {"accept", no_tuning},
    {"reject", no_tuning},
    {"delta1", no_continuous},
    {"delta2", no_continuous},
    {"ssxx", "G is stratified, and never refined"},
    {"n", "the lattice sets the number of sites, and density the filling"},
    {"nz", "a lattice with layers needs a gfile"},
    {"nhist", unused},
    {"nitvl", unused},
    {"dmu", unused},
    {"debug", unused},
};

const char *const be_channel_names[] = {"auto", "real", "complex"};

const char *be_key_name(be_key key)
{
    return table[key].name;
}

/* QUEST takes lists for these keys, and then uses their first values. */
static const char *read_list(const char *text, double *values, int most, int *count)
{
    for (*count = 0; *text; (*count)++) {
        const int length = (int)strcspn(text, ",");
        char word[80];
        if (*count == most)
            return "has too many values";
        if (snprintf(word, sizeof word, "%.*s", length, text) >= (int)sizeof word)
            return "is not a number";
        const char *fault = be_read_real(be_trim(word), &values[*count]);
        if (fault)
            return fault;
        text += length + (text[length] == ',');
    }
    return NULL;
}

static const char *read_real(const char *text, double *value)
{
    if (be_has_decimal_comma(text, (int)strlen(text)))
        return be_read_real(text, value);
    double values[10] = {0};
    int count = 0;
    const char *fault = read_list(text, values, BE_COUNT(values), &count);
    for (int i = 1; !fault && i < count; i++)
        if (values[i] != values[0])
            fault = "must be one number, with no decimal comma; values by site go into a gfile";
    *value = values[0];
    return fault;
}

static const char *read_twists(const char *text, double twists[3])
{
    double values[3] = {0};
    int count = 0;
    if (read_list(text, values, BE_COUNT(values), &count))
        return "must be up to three twists in units of pi, with commas between them";
    /* It would be valid, but "0,5" is far more likely to mean a half. */
    if (be_has_decimal_comma(text, (int)strlen(text)) && values[1] > 2)
        return "seems to have a decimal comma; write a point, or a blank after the comma";
    for (int i = 0; i < 3; i++)
        twists[i] = remainder(values[i], 2) + 0.0; /* never -0 */
    return NULL;
}

/* Only for these keys would anyone mean thousands. */
static const char *read_whole(be_key key, const char *text, int64_t *value)
{
    const bool may_be_large = key == BE_KEY_NWARM || key == BE_KEY_NPASS || key == BE_KEY_TAUSK ||
                              key == BE_KEY_NBIN || key == BE_KEY_L || key == BE_KEY_SEED;
    if (may_be_large && be_may_have_thousands(text))
        return "is ambiguous; write it without decimals or a thousands separator";
    return be_read_whole(text, value);
}

static const char *read_seed(const char *text, uint64_t *seed)
{
    int64_t whole = 0;
    if (text[strspn(text, "0123456789")]) {
        const char *fault = read_whole(BE_KEY_SEED, text, &whole);
        *seed = (uint64_t)whole;
        return !fault && whole < 0 ? "must not be negative" : fault;
    }
    errno = 0;
    *seed = strtoull(text, NULL, 10);
    return errno ? "is too large for 64 bits" : NULL;
}

static const char *read_channel(const char *text, double *number)
{
    for (int i = 0; i < BE_COUNT(be_channel_names); i++) {
        *number = i;
        if (strcasecmp(text, be_channel_names[i]) == 0)
            return NULL;
    }
    return "must be auto, real or complex";
}

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

static const char *unquote(char **text)
{
    const size_t length = strlen(*text);
    if (strncmp(*text, "\xe2\x80", 2) == 0 && ((*text)[2] & 0xF8) == 0x98)
        return "has typeset quotes; write plain ones, or none";
    if (!is_quote(**text))
        return NULL;
    if (length <= 2 || (*text)[length - 1] != **text)
        return "must have a value between two quotes, or no quote";
    (*text)[length - 1] = '\0';
    ++*text;
    return NULL;
}

static be_status read_value(be_keys *keys, be_key key, char *text, be_error *error)
{
    be_key_value *value = &keys->of[key];
    const char *name = table[key].name, *fault = unquote(&text);
    if (fault)
        return BE_REFUSE(error, value->place, "%s = %.60s %s", name, text, fault);
    int64_t whole = 0;
    switch (table[key].kind) {
    case PATH:
        value->text = text;
        fault = strlen(text) >= PATH_MAX - 32 ? "is too long for a path" : NULL;
        break;
    case WHOLE:
        fault = read_whole(key, text, &whole);
        value->number = (double)whole;
        if (!fault && (value->number < table[key].least || value->number > table[key].most))
            return BE_REFUSE(error, value->place, "%s = %.60s must be from %.0f to %.0f", name,
                             text, table[key].least, table[key].most);
        break;
    case REAL:
    case POSITIVE:
        fault = read_real(text, &value->number);
        if (!fault && table[key].kind == POSITIVE && !(value->number >= 1e-100))
            fault = "must be positive";
        break;
    case SEED:
        fault = read_seed(text, &keys->seed);
        break;
    case CHANNEL:
        fault = read_channel(text, &value->number);
        break;
    case TWIST:
        fault = read_twists(text, value->twists);
        break;
    }
    return fault ? BE_REFUSE(error, value->place, "%s = %.60s %s", name, text, fault) : BE_OK;
}

static be_status refuse_unknown(be_place place, const char *word, be_error *error)
{
    if (strcasecmp(word, "walkers") == 0 || strcasecmp(word, "device") == 0)
        return BE_REFUSE(error, place, "%s is not a key, but an option of the command: --%s", word,
                         word);
    const char *nearest = NULL;
    int least = INT_MAX;
    for (int i = 0; i < BE_KEYS + BE_COUNT(idle_keys); i++) {
        const char *name = i < BE_KEYS ? table[i].name : idle_keys[i - BE_KEYS].name;
        const int slips = be_slips(word, name);
        if (slips < least) {
            least = slips;
            nearest = name;
        }
    }
    if (nearest)
        return BE_REFUSE(error, place, "unknown key '%.60s'; did you mean %s?", word, nearest);
    return BE_REFUSE(error, place, "unknown key '%.60s'; docs/dqmc-input.md lists the keys", word);
}

typedef struct {
    be_keys *keys;
    be_notes *notes;
    bool noted[BE_KEYS + BE_COUNT(idle_keys)]; /* one note to a key */
} key_reader;

static be_status assign(key_reader *reader, char *line, be_origin origin, be_place place,
                        be_error *error)
{
    char *equals = strchr(line, '=');
    if (!equals || equals == line)
        return BE_REFUSE(error, place, "'%.60s' is not of the form key = value%s", line,
                         origin == BE_FROM_FILE ? "; a comment starts with #" : "");
    *equals = '\0';
    const char *name = be_trim(line);
    char *text = be_trim(equals + 1);
    for (int i = 0; i < BE_COUNT(idle_keys); i++) {
        if (strcasecmp(name, idle_keys[i].name) != 0)
            continue;
        if (!reader->noted[BE_KEYS + i])
            be_note(reader->notes, "%s: %s has no effect: %s", place.text, idle_keys[i].name,
                    idle_keys[i].reason);
        reader->noted[BE_KEYS + i] = true;
        return BE_OK;
    }
    be_key key = 0;
    while (strcasecmp(name, table[key].name) != 0)
        if (++key == BE_KEYS)
            return refuse_unknown(place, name, error);
    if (!*text)
        return BE_REFUSE(error, place, "%s has no value", table[key].name);
    be_key_value *value = &reader->keys->of[key];
    if (value->origin == origin && origin == BE_FROM_FILE && !reader->noted[key]) {
        be_note(reader->notes, "%s: %s is given again; the last value counts", place.text,
                table[key].name);
        reader->noted[key] = true;
    }
    value->origin = origin;
    value->place = place;
    return read_value(reader->keys, key, text, error);
}

/* A # between the quotes of a value belongs to it. */
static char *comment_in(char *line)
{
    char *value = line + strcspn(line, "=#");
    value += *value == '=' ? 1 + strspn(value + 1, " \t") : 0;
    char *closing = is_quote(*value) ? strchr(value + 1, *value) : NULL;
    return strchrnul(closing ? closing : value, '#');
}

static be_status read_line(key_reader *reader, char *line, be_place place, be_error *error)
{
    char *comment = comment_in(line);
    if (comment == line)
        return BE_OK;
    const bool touches_value =
        *comment && isgraph((unsigned char)comment[-1]) && !is_quote(comment[-1]);
    *comment = '\0';
    const be_status status = assign(reader, be_trim(line), BE_FROM_FILE, place, error);
    for (be_key key = 0; status == BE_OK && touches_value && key < BE_KEYS; key++)
        if (table[key].kind == PATH && strcasecmp(line, table[key].name) == 0)
            be_note(reader->notes,
                    "%s: %s is %.60s, since # starts a comment; quote a name with # in it",
                    place.text, table[key].name, reader->keys->of[key].text);
    return status;
}

static be_status read_file(key_reader *reader, const char *path, be_error *error)
{
    const be_text *file = &reader->keys->file;
    be_status status = be_text_read(path, &reader->keys->file, error);
    for (int i = 0; status == BE_OK && i < file->count; i++)
        if (strncmp(file->lines[i], "#HAMILT", strlen("#HAMILT")) == 0)
            return BE_REFUSE(error, be_place_in(path, i + 1), "%s",
                             "this is a geometry file; name it as gfile in an input file");
    for (int i = 0; status == BE_OK && i < file->count; i++)
        status = read_line(reader, file->lines[i], be_place_in(path, i + 1), error);
    return status;
}

static be_status read_overrides(key_reader *reader, const char *const *overrides, int count,
                                be_error *error)
{
    size_t bytes = 1;
    for (int i = 0; i < count; i++)
        bytes += strlen(overrides[i]) + 1;
    char *next = reader->keys->overrides = malloc(bytes);
    be_status status = next ? BE_OK : BE_NO_MEMORY(error);
    for (int i = 0; status == BE_OK && i < count; i++) {
        char *copy = next;
        next = stpcpy(copy, overrides[i]) + 1;
        copy = be_trim(copy);
        if (strpbrk(copy, "\r\n"))
            return BE_FAIL(error, BE_ERROR_INPUT, "--set takes one KEY=VALUE, on one line");
        status = assign(reader, copy, BE_FROM_OVERRIDE, (be_place){"--set"}, error);
    }
    return status;
}

be_status be_keys_read(const char *path, const char *const *overrides, int override_count,
                       be_keys *keys, be_notes *notes, be_error *error)
{
    *keys = (be_keys){0};
    for (int key = 0; key < BE_KEYS; key++)
        keys->of[key] =
            (be_key_value){.place = be_place_in(path, 0), .number = table[key].fallback};
    keys->of[BE_KEY_OFILE].text = "quest";
    key_reader reader = {.keys = keys, .notes = notes};
    be_status status = read_file(&reader, path, error);
    if (status == BE_OK)
        status = read_overrides(&reader, overrides, override_count, error);
    for (int key = 0; status == BE_OK && key < BE_KEYS; key++)
        if (keys->of[key].origin != BE_FROM_DEFAULT)
            return BE_OK;
    return status != BE_OK ? status
                           : BE_REFUSE(error, be_place_in(path, 0), "%s",
                                       "there is no line of the form key = value");
}

void be_keys_free(be_keys *keys)
{
    be_text_free(&keys->file);
    free(keys->overrides);
    keys->overrides = NULL;
}
