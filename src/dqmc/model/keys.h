/* The keys of an input file, each read and checked on its own. */
#ifndef BE_DQMC_MODEL_KEYS_H
#define BE_DQMC_MODEL_KEYS_H

#include "dqmc/model/notes.h"
#include "dqmc/model/text.h"

typedef enum {
    BE_KEY_OFILE,
    BE_KEY_GFILE,
    BE_KEY_NX,
    BE_KEY_NY,
    BE_KEY_BCOND,
    BE_KEY_BCOND_UP,
    BE_KEY_BCOND_DN,
    BE_KEY_FLUX,
    BE_KEY_U,
    BE_KEY_T,
    BE_KEY_T_UP,
    BE_KEY_T_DN,
    BE_KEY_TP,
    BE_KEY_MU,
    BE_KEY_MU_UP,
    BE_KEY_MU_DN,
    BE_KEY_DENSITY,
    BE_KEY_L,
    BE_KEY_DTAU,
    BE_KEY_BETA,
    BE_KEY_PROJECTOR,
    BE_KEY_THETA,
    BE_KEY_N_UP,
    BE_KEY_N_DN,
    BE_KEY_SYMMETRIC,
    BE_KEY_CHANNEL,
    BE_KEY_NWARM,
    BE_KEY_NPASS,
    BE_KEY_TAUSK,
    BE_KEY_EVERY_WRAP,
    BE_KEY_NBIN,
    BE_KEY_NTRY,
    BE_KEY_TDM,
    BE_KEY_SEED,
    BE_KEY_NORTH,
    BE_KEY_NWRAP,
    BE_KEY_FIXWRAP,
    BE_KEY_DIFFLIM,
    BE_KEY_ERRRATE,
    BE_KEY_HSF,
    BE_KEY_HSFIN,
    BE_KEY_HSFOUT,
    BE_KEY_HSFTYPE,
    BE_KEYS
} be_key;

/* In rising order of precedence. */
typedef enum { BE_FROM_DEFAULT, BE_FROM_FILE, BE_FROM_OVERRIDE } be_origin;

typedef struct {
    be_origin origin;
    be_place place;
    double number;    /* of a key that takes one; whole numbers are exact */
    const char *text; /* of a key that names a file; else NULL */
    double twists[3]; /* of bcond and its kin, from -1 to 1 */
} be_key_value;

typedef struct {
    be_key_value of[BE_KEYS];
    uint64_t seed;
    be_text file;
    char *overrides; /* a copy that `text` may point into */
} be_keys;

static inline bool be_is_given(const be_keys *keys, be_key key)
{
    return keys->of[key].origin != BE_FROM_DEFAULT;
}

static inline double be_key_number(const be_keys *keys, be_key key)
{
    return keys->of[key].number;
}

/* The place to blame when two keys clash. */
static inline be_place be_later_place(const be_keys *keys, be_key a, be_key b)
{
    return keys->of[keys->of[b].origin > keys->of[a].origin ? b : a].place;
}

/* Call be_keys_free whatever the status. */
be_status be_keys_read(const char *path, const char *const *overrides, int override_count,
                       be_keys *keys, be_notes *notes, be_error *error);
void be_keys_free(be_keys *keys);

/* The values of `channel`, in the order of be_channel. */
extern const char *const be_channel_names[3];

const char *be_key_name(be_key key);

#endif
