#include <breakeven/breakeven.h>

#include <stdio.h>

int main(void)
{
    double a[2][3] = {{1, 2, 3}, {4, 5, 6}};
    double c[2][2];
    const be_matrix_shape wide = {
        .type = BE_DOUBLE, .layout = BE_ROW_MAJOR, .rows = 2, .columns = 3};
    be_matrix_shape square = wide;
    square.columns = 2;

    be_context *context = NULL;
    be_matrix *in = NULL;
    be_matrix *out = NULL;
    const bool failed = be_context_create(&context) || be_matrix_wrap(context, wide, a, &in) ||
                        be_matrix_wrap(context, square, c, &out) ||
                        be_gemm(1, BE_OP_NONE, in, BE_OP_TRANSPOSE, in, 0, out) ||
                        be_matrix_read(out, NULL);
    if (failed)
        fprintf(stderr, "%s\n", be_error_message());
    else
        printf("%g %g\n%g %g\n", c[0][0], c[0][1], c[1][0], c[1][1]);
    be_matrix_destroy(in);
    be_matrix_destroy(out);
    be_context_destroy(context);
    return failed;
}
