/* A profile is refused with a reason, or gives times that can be compared. */
#include "fuzz.h"

#include "policy/advice.h"
#include "store/named_profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static be_profile profile;
    be_path path;
    const int file = make_file(bytes, size, &path);
    be_error error = {""};
    if (be_load_named_profile(path.text, &profile, &error) == BE_OK) {
        const int64_t n = INT64_C(3) << size % 15;
        const be_gemm_args product = be_gemm_plain((be_type)(size % 4), n, n, n);
        const be_question question = {be_gemm_call(&product), 1, false,
                                      be_measured_resources(&profile)};
        const be_advice advice = be_advise(&profile, &question);
        for (be_route route = 0; route < BE_ROUTE_COUNT; route++)
            require(advice.seconds[route] >= 0);
    } else {
        require(error.message[0]);
    }
    close(file);
    return 0;
}
