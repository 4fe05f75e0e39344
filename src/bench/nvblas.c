#include "bench/nvblas.h"

#include "base/files.h"
#include "base/numbers.h"
#include "bench/host.h"
#include "bench/product.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int tile;
    bool pinned;
    pid_t child;
    int channel;
} setting;

/* The first is NVBLAS's default. Without pinning, a larger tile loses by two times or more. */
static setting settings[] = {{.tile = 2048},
                             {.tile = 2048, .pinned = true},
                             {.tile = 4096, .pinned = true},
                             {.tile = 8192, .pinned = true},
                             {.tile = 16384, .pinned = true}};

/* A row's strings are literals, which a forked child has at the same addresses. */
typedef struct {
    be_traced_gpu gpu;
    be_row row;
} request;

/* NVBLAS reads its settings in the first call, so this makes one. */
static bool start(const char *library, be_blas_gemm *routines, be_error *error)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    routines[BE_FLOAT].function = handle ? be_find_real(handle, "sgemm_") : NULL;
    routines[BE_DOUBLE].function = handle ? be_find_real(handle, "dgemm_") : NULL;
    if (!routines[BE_FLOAT].function || !routines[BE_DOUBLE].function) {
        be_describe(error, "cannot load NVBLAS: %s", dlerror());
        return false;
    }
    double result = 0;
    be_gemm_args call = be_gemm_plain(BE_DOUBLE, 1, 1, 1);
    call.a = call.b = be_one(BE_DOUBLE);
    call.c = &result;
    be_blas_call(&routines[BE_DOUBLE], &call);
    return true;
}

/* Enters `folder`. The file names the BLAS through a link, since it has no way to quote a path. */
static bool configure(const be_bench *bench, const setting *chosen, const char *folder,
                      be_error *error)
{
    be_path blas;
    be_error text;
    be_describe(&text, "NVBLAS_CPU_BLAS_LIB ./blas.so\nNVBLAS_TILE_DIM %d\n%s", chosen->tile,
                chosen->pinned ? "NVBLAS_AUTOPIN_MEM_ENABLED\n" : "");
    if (realpath(be_host_blas_file(&bench->blas), blas.text) && chdir(folder) == 0 &&
        symlink(blas.text, "blas.so") == 0 && setenv("NVBLAS_CONFIG_FILE", "nvblas.conf", 1) == 0)
        return be_replace_file("nvblas.conf", text.message, error) == BE_OK;
    be_describe(error, "cannot configure NVBLAS: %m");
    return false;
}

static void remove_folder(const char *folder)
{
    static const char *const names[] = {"nvblas.conf", "blas.so", ""};
    be_path path;
    for (int i = 0; i < BE_COUNT(names); i++)
        if (be_path_format(&path, "%s/%s", folder, names[i]))
            remove(path.text);
}

static bool load(be_bench *bench, const setting *chosen, const char *library,
                 be_blas_gemm *routines, be_error *error)
{
    const char *temporary = secure_getenv("TMPDIR");
    be_path folder;
    if (be_bench_open_blas(bench, error) != BE_OK)
        return false;
    if (!be_path_format(&folder, "%s/breakeven-XXXXXX",
                        temporary && temporary[0] == '/' ? temporary : "/tmp") ||
        !mkdtemp(folder.text)) {
        be_describe(error, "cannot make a temporary folder for NVBLAS's settings: %m");
        return false;
    }
    /* Ctrl-C must not leave the folder behind. */
    prctl(PR_SET_PDEATHSIG, 0);
    const bool loaded =
        configure(bench, chosen, folder.text, error) && start(library, routines, error);
    remove_folder(folder.text);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return loaded;
}

static _Noreturn void serve(be_bench *bench, const setting *chosen, int channel, pid_t parent)
{
    be_blas_gemm routines[BE_TYPE_COUNT] = {0};
    bool loaded = false;
    request asked;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* NVBLAS chatters. */
    if (!freopen("/dev/null", "w", stdout) || !freopen("/dev/null", "w", stderr))
        _exit(1);
    while (getppid() == parent && recv(channel, &asked, sizeof asked, 0) == sizeof asked) {
        be_error error;
        be_product product = {0};
        loaded = loaded || load(bench, chosen, asked.gpu.nvblas, routines, &error);
        if (!loaded) {
            be_row_skip(&asked.row, "%s", error.message);
            asked.row.absent = true;
        }
        if (getppid() == parent)
            be_product_on_library(&product, bench, routines, &asked.row);
        be_product_release(&product);
        send(channel, &asked.row, sizeof asked.row, MSG_NOSIGNAL);
    }
    _exit(0);
}

void be_nvblas_fork(const be_bench *bench)
{
    const pid_t parent = getpid();
    fflush(NULL);
    for (setting *each = settings; each < settings + BE_COUNT(settings); each++) {
        int ends[2];
        each->channel = -1;
        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
            continue;
        each->child = fork();
        if (each->child == 0) {
            static be_bench own;
            own = *bench;
            close(ends[0]);
            serve(&own, each, ends[1], parent);
        }
        close(ends[1]);
        each->channel = ends[0];
    }
}

static be_row ask(const be_bench *bench, const setting *chosen, const be_row *row)
{
    request asked = {bench->gpu_info, *row};
    be_row answer;
    if (send(chosen->channel, &asked, sizeof asked, MSG_NOSIGNAL) != sizeof asked ||
        recv(chosen->channel, &answer, sizeof answer, 0) != sizeof answer) {
        answer = *row;
        be_row_skip(&answer, "failed: the process that runs NVBLAS has ended");
        answer.failed = true;
    }
    if (!answer.absent)
        be_describe(&answer.note, "%s%stile %d, %s", answer.note.message,
                    answer.note.message[0] ? "; " : "", chosen->tile,
                    chosen->pinned ? "pinned" : "not pinned");
    return answer;
}

/* All tiles that hold the whole matrix do the same. With many tiles to a side, most of the time
 * goes to sending each again and again. */
static bool is_worth_trying(const setting *candidate, int64_t n)
{
    for (const setting *other = settings; other < candidate; other++)
        if (other->pinned == candidate->pinned && other->tile >= n)
            return false;
    return n <= (int64_t)candidate->tile * (candidate->pinned ? 4 : 2);
}

void be_nvblas_measure(const be_bench *bench, be_row *row)
{
    if (!be_bench_needs_gpu(bench, row) || !be_row_has_time(row))
        return;
    if (bench->blas.width == BE_ILP64) {
        be_row_skip(row, "NVBLAS cannot pass calls on to a BLAS with 64-bit integers");
        row->absent = true;
        return;
    }
    be_row best = *row;
    be_row_skip(&best, "too large for NVBLAS's tiles");
    for (int i = 0; !best.absent && i < BE_COUNT(settings); i++) {
        if (!is_worth_trying(&settings[i], row->n))
            continue;
        const be_row answer = ask(bench, &settings[i], row);
        if (!be_row_has_time(&best) || (be_row_has_time(&answer) && answer.seconds < best.seconds))
            best = answer;
    }
    *row = best;
}

void be_nvblas_dismiss(void)
{
    for (setting *each = settings; each < settings + BE_COUNT(settings); each++) {
        if (each->child > 0 && kill(each->child, SIGKILL) == 0)
            waitpid(each->child, NULL, 0);
        close(each->channel);
    }
}
