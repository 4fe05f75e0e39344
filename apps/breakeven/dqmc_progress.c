#include "dqmc_progress.h"

#include "command.h"
#include "timing/clock.h"

#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 20 };

static int shown_width; /* of the bar that is on the terminal now */

static void clear_bar(void)
{
    if (shown_width)
        fprintf(stderr, "\r%*s\r", shown_width, "");
    shown_width = 0;
}

static void say_line(const char *line)
{
    clear_bar();
    be_say("%s", line);
}

static be_error describe(const be_progress *progress)
{
    const long long left = llround(fmin(progress->seconds_left, 1e12));
    be_error line;
    be_describe(&line, "%3d%% %s, %lld:%02lld:%02lld left, %.*f sweeps/s",
                (int)(100 * (double)progress->sweeps_done / (double)progress->sweeps_due),
                progress->is_warming_up ? "warming up" : "measuring", left / 3600, left / 60 % 60,
                left % 60, progress->sweeps_per_second < 100 ? 2 : 0, progress->sweeps_per_second);
    return line;
}

/* A line that wrapped could not be drawn over. */
static void draw_bar(const be_progress *progress)
{
    const int filled =
        (int)(BAR_WIDTH * (double)progress->sweeps_done / (double)progress->sweeps_due);
    struct winsize window;
    const int columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    be_error line;
    be_describe(&line, "[%.*s%*s] %s", filled, "####################", BAR_WIDTH - filled, "",
                describe(progress).message);
    shown_width = fprintf(stderr, "\r%-*.*s", shown_width, columns - 1, line.message) - 1;
}

static void show_progress(const be_progress *progress)
{
    static double started, shown;
    const double now = be_now_seconds();
    if (started == 0)
        started = shown = now;
    if (!progress) {
        clear_bar();
    } else if (isatty(STDERR_FILENO)) {
        if (!shown_width || now - shown >= 0.1) {
            draw_bar(progress);
            shown = now;
        }
    } else if (now - shown >= fmax(10, (now - started) / 4)) {
        be_say("%s", describe(progress).message);
        shown = now;
    }
}

static void ignore_line(const char *line)
{
    (void)line;
}

static void ignore_progress(const be_progress *progress)
{
    (void)progress;
}

be_reporter be_terminal_reporter(bool is_quiet)
{
    return (be_reporter){is_quiet ? ignore_line : say_line, say_line,
                         is_quiet ? ignore_progress : show_progress, stdout};
}
