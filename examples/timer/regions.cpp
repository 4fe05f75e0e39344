// Profiles nested regions on the host, from C++, where a scope can end its own region.
#include <breakeven/timer.h>

#include <cstdio>
#include <memory>
#include <numeric>
#include <vector>

class Scope
{
  public:
    Scope(be_regions *regions, const char *name, double flops = 0, double bytes = 0)
        : regions_(regions), name_(name)
    {
        if (be_regions_begin_host(regions, name, flops, bytes) != BE_OK)
            std::fprintf(stderr, "%s\n", be_error_message());
    }
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope()
    {
        be_regions_end(regions_, name_);
    }

  private:
    be_regions *regions_;
    const char *name_;
};

int main()
{
    be_regions *regions = nullptr;
    if (be_regions_create(&regions) != BE_OK)
        return 1;
    const std::unique_ptr<be_regions, decltype(&be_regions_destroy)> owner(regions,
                                                                           be_regions_destroy);
    const int count = 100000;
    const double bytes = count * sizeof(double);
    std::vector<double> values(count);
    double total = 0;
    for (int step = 0; step < 20; step++) {
        const Scope whole(regions, "step");
        {
            const Scope part(regions, "fill", 0, bytes);
            std::iota(values.begin(), values.end(), step);
        }
        const Scope part(regions, "sum", count, bytes);
        total += std::accumulate(values.begin(), values.end(), 0.0);
    }

    const char *table = nullptr;
    const be_status status = be_regions_table(regions, &table);
    std::printf("The total is %.0f.\n%s", total, table);
    return status == BE_OK ? 0 : 1;
}
