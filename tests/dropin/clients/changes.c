#include "changes.h"

#include "exact.h"

#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, MARGIN = 24, READ_WRITE = PROT_READ | PROT_WRITE, SKIPPED = 77 };
static const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;

static uint64_t random_state;

int below(int limit)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((random_state >> 33) % (uint64_t)limit);
}

static int count_of(const matrix *home)
{
    return home->order * home->order;
}

/* Often one at an end, which shares its page with a neighbour. */
static double *some_element(const matrix *home)
{
    const int count = count_of(home);
    const int places[] = {0, count - 1, below(count), below(count), below(count), below(count)};
    return home->elements + places[below(6)];
}

static double other_than(const double *element)
{
    return *element > 4 ? -4 : *element + 1;
}

static void settle_at(matrix *home, void *block)
{
    require(block && block != MAP_FAILED, "cannot get memory");
    home->block = block;
    home->elements = (double *)(home->block + MARGIN);
    if (home->kind == HUGE_PAGES)
        madvise(block, home->block_bytes, MADV_HUGEPAGE);
}

static void fill(matrix *home)
{
    for (int i = 0; i < count_of(home); i++)
        home->elements[i] = home->is_sparse ? below(200) == 0 : below(9) - 4;
}

/* The kernel then writes to the pages without the process's page tables. */
static void pin_for_io_uring(matrix *home)
{
    struct iovec block = {home->block, home->block_bytes};
    home->file = (int)syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0});
    if (syscall(SYS_io_uring_register, home->file, IORING_REGISTER_BUFFERS, &block, 1) != 0)
        exit(SKIPPED);
}

void make_matrix(matrix *home, const char *kind, uint64_t seed)
{
    static const char *const names[] = {"mapped", "huge", "heap", "shared", "file", "pinned"};
    while (strcmp(names[home->kind], kind) != 0)
        require(++home->kind < HOME_COUNT, "unknown home");
    random_state = seed;
    home->is_sparse = seed % 2;
    home->order = (home->kind == HUGE_PAGES ? 890 : 280) + below(20);
    home->block_bytes =
        ((size_t)count_of(home) * sizeof(double) + MARGIN + MARGIN + PAGE) / PAGE * PAGE;
    const bool has_file = home->kind == PRIVATE_FILE;
    home->file = has_file ? open(".", O_TMPFILE | O_RDWR, 0600) : -1;
    require(!has_file || ftruncate(home->file, (off_t)home->block_bytes) == 0, "no file");
    const int flags = has_file               ? MAP_PRIVATE
                      : home->kind == SHARED ? MAP_SHARED | MAP_ANONYMOUS
                                             : anonymous;
    settle_at(home, home->kind == HEAP
                        ? calloc(1, home->block_bytes)
                        : mmap(NULL, home->block_bytes, READ_WRITE, flags, home->file, 0));
    if (!has_file)
        fill(home);
    if (home->kind == PINNED)
        pin_for_io_uring(home);
}

void store_one(matrix *home)
{
    double *element = some_element(home);
    *element = other_than(element);
}

static void store_row(matrix *home)
{
    for (int i = below(home->order); i < count_of(home); i += home->order)
        home->elements[i] = other_than(&home->elements[i]);
}

static void store_beside(matrix *home)
{
    home->elements[below(2) ? -1 : count_of(home)]++;
}

static void *store_and_return(void *home)
{
    store_one(home);
    return NULL;
}

static void store_in_thread(matrix *home)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, store_and_return, home) == 0, "no thread");
    pthread_join(thread, NULL);
}

static void read_from_pipe(matrix *home)
{
    int ends[2];
    double *element = some_element(home);
    const double value = other_than(element);
    require(pipe(ends) == 0 && write(ends[1], &value, sizeof value) == sizeof value &&
                read(ends[0], element, sizeof value) == sizeof value,
            "cannot use a pipe");
    close(ends[0]);
    close(ends[1]);
}

static void write_as_debugger(matrix *home)
{
    double *element = some_element(home);
    const int memory = open("/proc/self/mem", O_WRONLY);
    require(pwrite(memory, &(double){other_than(element)}, sizeof *element,
                   (off_t)(uintptr_t)element) == sizeof *element,
            "cannot write to /proc/self/mem");
    close(memory);
}

/* Only shared memory shows it. Other pages are copied at their next write. */
static void store_in_child(matrix *home)
{
    const pid_t child = fork();
    if (child == 0) {
        store_one(home);
        _exit(0);
    }
    require(child > 0 && waitpid(child, NULL, 0) == child, "cannot fork");
    some_element(home);
}

/* It shows in pages that this process has not written. */
static void write_to_file(matrix *home)
{
    const double *element = some_element(home);
    require(pwrite(home->file, &(double){other_than(element)}, sizeof *element,
                   (const char *)element - home->block) == sizeof *element,
            "cannot write to the file");
}

static void advise(matrix *home, int advice)
{
    const int pages = (int)(home->block_bytes / PAGE);
    const bool is_whole = home->is_sparse && below(2);
    char *first = home->block + (is_whole ? 0 : (size_t)below(pages) * PAGE);
    const size_t bytes = is_whole ? home->block_bytes : PAGE;
    require(madvise(first, bytes, advice) == 0, "madvise failed");
    /* The kernel may take freed pages at any moment, unless they are written. So it is asked to
     * take them now, and those that it leaves are written. */
    if (advice == MADV_FREE) {
        madvise(first, bytes, MADV_PAGEOUT);
        for (size_t i = 0; i < bytes; i += PAGE) {
            unsigned char is_present = 0;
            mincore(first + i, PAGE, &is_present);
            if (is_present & 1)
                ((volatile char *)first)[i] = first[i];
        }
    }
}

static void discard(matrix *home)
{
    advise(home, MADV_DONTNEED);
}

static void free_lazily(matrix *home)
{
    advise(home, MADV_FREE);
}

static void *copy_of(const matrix *home)
{
    void *copy = mmap(NULL, home->block_bytes, READ_WRITE, anonymous, -1, 0);
    require(copy != MAP_FAILED, "cannot get memory");
    return memcpy(copy, home->block, home->block_bytes);
}

/* Nearly the same numbers, most often at the same address. */
static void allocate_anew(matrix *home)
{
    void *copy = copy_of(home);
    if (home->kind == HEAP)
        free(home->block);
    settle_at(home, home->kind == HEAP ? malloc(home->block_bytes)
                                       : mmap(home->block, home->block_bytes, READ_WRITE,
                                              anonymous | MAP_FIXED, -1, 0));
    memcpy(home->block, copy, home->block_bytes);
    munmap(copy, home->block_bytes);
    store_one(home);
}

/* Away and back, so that its pages return to the same address after a change. */
static void move_twice(matrix *home)
{
    const size_t bytes = home->block_bytes;
    const int fixed = MREMAP_MAYMOVE | MREMAP_FIXED;
    char *first = home->block;
    void *other = copy_of(home);
    settle_at(home, mremap(first, bytes, bytes, fixed | MREMAP_DONTUNMAP, other));
    store_one(home);
    settle_at(home, mremap(other, bytes, bytes, fixed, first));
}

/* This fails if its mapping has been split. */
static void grow(matrix *home)
{
    home->block_bytes += PAGE;
    settle_at(home,
              mremap(home->block, home->block_bytes - PAGE, home->block_bytes, MREMAP_MAYMOVE));
    store_one(home);
}

static void close_descriptors(matrix *home)
{
    closefrom(home->file < 3 ? 3 : home->file + 1);
    store_one(home);
}

void change_matrix(matrix *home)
{
    const unsigned own = 1 << MAPPED | 1 << HUGE_PAGES;
    const unsigned written = ~(1U << PRIVATE_FILE);
    const struct {
        void (*make)(matrix *home);
        unsigned homes;
    } changes[] = {{store_one, written},
                   {store_row, written},
                   {store_beside, written},
                   {store_in_thread, written},
                   {read_from_pipe, written},
                   {write_as_debugger, written},
                   {store_in_child, written},
                   {fill, written},
                   {close_descriptors, ~0U},
                   {write_to_file, ~written},
                   {discard, own | ~written},
                   {free_lazily, own},
                   {allocate_anew, own | 1 << HEAP},
                   {move_twice, own},
                   {grow, own}};
    int way = 0;
    do
        way = below(sizeof changes / sizeof *changes);
    while (!(changes[way].homes >> home->kind & 1));
    changes[way].make(home);
}
