#include "account/no_calls.h"

#include "base/files.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    bool is_static, is_privileged, holds_blas, uses_matmul;
} program_traits;

static const char *base_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* Opens the file that execvp would run. */
static int open_program(const char *command)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    if (strchr(command, '/'))
        return open(command, flags);
    for (const char *folder = getenv("PATH"); folder;) {
        const int length = (int)strcspn(folder, ":");
        be_path path;
        if (be_path_format(&path, "%.*s%s%s", length, folder, length ? "/" : "", command) &&
            access(path.text, X_OK) == 0)
            return open(path.text, flags);
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return -1;
}

/* Whether this is an ELF program that names no dynamic loader. */
static bool lacks_interpreter(int file)
{
    Elf64_Ehdr header;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (uint64_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        const off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

/* Whether the bytes hold `stem`, with one of the `letters` at `offset` from its start. */
static bool holds(const char *bytes, size_t count, const char *stem, ptrdiff_t offset,
                  const char *letters)
{
    const char *end = bytes + count - 1;
    for (const char *at = bytes + 1;
         at < end && (at = memmem(at, (size_t)(end - at), stem, strlen(stem))); at++)
        if (at[offset] && strchr(letters, at[offset]))
            return true;
    return false;
}

/* Even a stripped BLAS holds the name that each routine gives to xerbla. */
static program_traits traits_of(const char *command)
{
    program_traits traits = {0};
    struct stat status;
    const int file = open_program(command);
    if (file < 0)
        return traits;
    const size_t count = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, count, PROT_READ, MAP_PRIVATE, file, 0);
    if (count > 0 && bytes != MAP_FAILED) {
        traits.is_static = lacks_interpreter(file);
        traits.is_privileged = status.st_mode & (S_ISUID | S_ISGID);
        static const char matmul[] = "_gfortran_matmul_";
        traits.uses_matmul = holds(bytes, count, matmul, sizeof matmul - 1, "rc");
        traits.holds_blas = holds(bytes, count, "GEMM ", -1, "SDCZ");
        munmap(bytes, count);
    }
    close(file);
    return traits;
}

static bool is_launcher(const char *name)
{
    be_error word;
    be_describe(&word, " %s ", name);
    return strstr(" sh bash dash zsh env time timeout nice nohup taskset numactl ssh docker podman "
                  "apptainer singularity srun sbatch ",
                  word.message) != NULL;
}

static void explain_idle_blas(const char *name, const char *blas, be_error *note)
{
    const char *example = "";
    const char *next = "Only matrix products, solvers and decompositions can gain.";
    if (strcmp(name, "R") == 0) {
        example = ", as lm, glm and qr do";
        next = "In R, crossprod, solve, chol and qr(x, LAPACK = TRUE) can gain.";
    } else if (strncmp(name, "python", strlen("python")) == 0) {
        example = ", as sparse matrices and plain einsum do";
        next = "In NumPy, @, numpy.linalg and einsum(..., optimize=True) can gain.";
    }
    be_describe(
        note,
        "`%.60s` loaded %.60s, but any linear algebra that it did used only vector operations "
        "(level 1 BLAS), rare routines or its own loops%s. %s",
        name, blas, example, next);
}

/* The drop-in was loaded into no process. */
static void explain_absence(const char *name, program_traits traits, be_error *note)
{
    if (traits.is_static)
        be_describe(note,
                    "`%.60s` is linked statically, so breakeven cannot be loaded into it. Link it "
                    "dynamically, against a shared BLAS.",
                    name);
    else if (traits.is_privileged)
        be_describe(note,
                    "`%.60s` is set-user-ID or set-group-ID, so it ignores LD_PRELOAD. Put "
                    "`breakeven run` directly before the program that computes.",
                    name);
    else
        be_describe(note,
                    "The dynamic loader did not load breakeven into `%.60s`. Check that it is a "
                    "64-bit program, and that no security policy drops LD_PRELOAD.",
                    name);
}

be_error be_explain_no_calls(const be_loaded *loaded, const char *command)
{
    be_error note = {""};
    const char *program = loaded->program[0] ? loaded->program : command;
    if (!program)
        return note;
    const char *name = base_name(program);
    const program_traits traits = traits_of(program);
    if (!loaded->program[0])
        explain_absence(name, traits, &note);
    else if (traits.uses_matmul)
        be_describe(&note,
                    "`%.60s` multiplies with gfortran's own matmul. Compile it with "
                    "-fexternal-blas, and link a shared BLAS.",
                    name);
    else if (loaded->blas[0])
        explain_idle_blas(name, base_name(loaded->blas), &note);
    else if (traits.holds_blas)
        be_describe(
            &note,
            "`%.60s` seems to have its BLAS linked in statically, where breakeven cannot reach it. "
            "Link it against a shared BLAS.",
            name);
    else if (is_launcher(name))
        be_describe(&note,
                    "breakeven saw only the launcher `%.60s`, so any program that it started is "
                    "static or lost LD_PRELOAD. Put `breakeven run` directly before that program.",
                    name);
    else
        be_describe(&note,
                    "`%.60s` loaded no BLAS or LAPACK library, so there is nothing to speed up.",
                    name);
    return note;
}
