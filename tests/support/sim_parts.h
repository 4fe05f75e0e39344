/* What the files of the simulated device share. */
#ifndef BE_SUPPORT_SIM_PARTS_H
#define BE_SUPPORT_SIM_PARTS_H

#include "support/sim.h"

BE_EXPORT extern be_sim be_sim_controls;

/* All bits set is a quiet NaN in both precisions. */
enum { SIM_POISON = 0xff };

/* sim_start.c */
_Noreturn void sim_abort(const char *format, ...) __attribute__((format(printf, 1, 2)));
void sim_log(const char *event);
be_status sim_load(be_error *error);
be_status sim_start(be_error *error);
void sim_refuse_forked_child(void);
void sim_suffer_signal(void);

/* sim_memory.c. A block is one allocation. */
typedef struct sim_block {
    struct sim_block *next;
    char *address; /* what the caller holds */
    char *content; /* where the data is: the same place only if pinned */
    int64_t bytes;
    bool is_borrowed; /* the caller's own memory */
    int64_t users;    /* queued operations */
    bool *poisoned;   /* for each chunk of device memory, since untouched ones cost nothing */
} sim_block;

/* `columns` runs of `column_bytes`, a pitch apart. `block` is NULL for pageable memory. */
typedef struct {
    sim_block *block;
    char *content;
    int64_t pitch, column_bytes, columns;
} sim_area;

be_status sim_allocate(bool pinned, int64_t bytes, void **memory);
void sim_release(bool pinned, void *memory);
void sim_release_all(void);
bool sim_is_pinned(const void *memory, int64_t bytes);
/* Checks the bounds, and translates the address. */
sim_area sim_find(bool on_device, const void *address, int64_t pitch, int64_t column_bytes,
                  int64_t columns);

/* sim_queues.c */
typedef enum { SIM_COPY, SIM_CALL, SIM_AWAIT } sim_kind;

typedef struct {
    sim_kind kind;
    sim_area target, sources[BE_MOST_OPERANDS];
    be_call call; /* its operands are where their content is */
    be_host_kernel *on_host;
    _Alignas(16) char parameters[BE_MOST_PARAMETER_BYTES];
} sim_work;

/* One device's. What follows acts on those that the thread has chosen; NULL is the first device's.
 */
typedef struct sim_queues sim_queues;
sim_queues *sim_new_queues(void);
void sim_use_queues(sim_queues *chosen);

/* `seconds` is how long the work occupies its queue. */
void sim_enqueue(be_queue queue, const sim_work *work, double seconds);
void sim_mark(be_queue queue, int marker);
void sim_await(be_queue queue, int marker);
double sim_elapsed(void);
bool sim_poll(int marker);
void sim_drain(be_queue queue);
void sim_drain_all(void);
void sim_lose_queued_work(void);
void sim_seed(uint64_t seed);

/* sim_routines.c */
be_status sim_load_solver(be_error *error);
be_status sim_run_netlib(const be_call *call, be_error *error);

/* sim_wrong.c. The call's arrays are where their content is. */
void sim_spoil_result(const be_call *call);

#endif
