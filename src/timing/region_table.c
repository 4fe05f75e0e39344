#include "timing/region_table.h"

#include "base/text_stream.h"
#include "base/words.h"

#include <stdio.h>
#include <stdlib.h>

static be_words rate(double amount, double seconds, const char *unit)
{
    return amount > 0 && seconds > 0 ? be_say_rate(amount / seconds, unit) : (be_words){"-"};
}

/* The name comes last, so that no name can upset the columns. */
static void write_line(FILE *out, const be_region *region)
{
    const double seconds = region->seconds;
    fprintf(out, "%-6s %10lld %9s %9s %13s %10s  %*s", region->on_stream ? "stream" : "host",
            (long long)region->count, be_say_seconds(seconds).text,
            region->count ? be_say_seconds(seconds / (double)region->count).text : "-",
            rate(region->flops, seconds, "FLOP/s").text, rate(region->bytes, seconds, "B/s").text,
            2 * region->depth, "");
    for (const char *byte = region->name; *byte; byte++)
        fputc((unsigned char)*byte < ' ' ? '?' : *byte, out);
    fputc('\n', out);
}

char *be_region_table(const be_region *first)
{
    char *text = NULL;
    FILE *out = be_open_text(&text);
    if (!out)
        return NULL;
    fprintf(out, "%-6s %10s %9s %9s %13s %10s  %s\n", "clock", "count", "time", "each", "compute",
            "traffic", "region");
    for (const be_region *region = first; region; region = region->next)
        write_line(out, region);
    const bool written = !ferror(out);
    if (fclose(out) == 0 && written)
        return text;
    free(text);
    return NULL;
}
