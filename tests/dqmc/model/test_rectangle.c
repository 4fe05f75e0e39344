#include "dqmc/model/lattice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

static int separation(int a, int b, int length)
{
    const int direct = abs(a - b);
    return direct < length - direct ? direct : length - direct;
}

static void check_rectangle(int nx, int ny)
{
    const be_rectangle rectangle = {nx, ny, 1.25, -0.3, 4, 0.5, 20, 0.1, true};
    be_hubbard model;
    assert_int_equal(be_hubbard_rectangle(&rectangle, &model, NULL), BE_OK);
    assert_true(model.sites == nx * ny && model.slices == 20 && model.dtau == 0.1);
    assert_true(model.symmetric && model.extent[0] == nx && model.extent[1] == ny);
    assert_ptr_equal(model.hopping[BE_SPIN_UP], model.hopping[BE_SPIN_DOWN]);
    for (int i = 0; i < model.sites; i++) {
        assert_true(model.u[i] == 4 && model.mu[BE_SPIN_UP][i] == 0.5);
        for (int j = 0; j < model.sites; j++) {
            const int dx = separation(i % nx, j % nx, nx), dy = separation(i / nx, j / nx, ny);
            const double expected = dx + dy == 1 ? -1.25 : dx == 1 && dy == 1 ? 0.3 : 0;
            assert_true(model.hopping[BE_SPIN_UP][i + model.sites * j] == expected);
        }
    }
    be_hubbard_free(&model);
}

static void neighbours_hop_once_at_every_length(void **state)
{
    (void)state;
    for (int nx = 1; nx <= 5; nx++)
        for (int ny = 1; ny <= 5; ny++)
            check_rectangle(nx, ny);
}

static void a_large_square_has_a_triangle_of_classes(void **state)
{
    (void)state;
    be_lattice lattice;
    assert_int_equal(
        be_lattice_rectangle(&(be_rectangle){.nx = 64, .ny = 64, .t = 1}, &lattice, NULL), BE_OK);
    assert_int_equal(lattice.class_count, 33 * 34 / 2);
    assert_int_equal(lattice.grids[BE_GRID_PLAIN].classes, 33 * 34 / 2);
    const be_pair_class *corners = &lattice.classes[be_lattice_pair(&lattice, 63, 64 * 62).index];
    assert_true(corners->offset[0] == 2 && corners->offset[1] == 1 && corners->size == 8 * 4096);
    be_lattice_free(&lattice);
}

static void impossible_sizes_are_refused(void **state)
{
    (void)state;
    static const int sizes[][2] = {{0, 4}, {-2, -2}, {129, 128}, {1 << 16, 1 << 16}};
    for (int i = 0; i < 4; i++) {
        be_hubbard model;
        const be_rectangle rectangle = {.nx = sizes[i][0], .ny = sizes[i][1]};
        assert_int_equal(be_hubbard_rectangle(&rectangle, &model, NULL), BE_ERROR_INPUT);
        assert_null(model.u);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_hop_once_at_every_length),
        cmocka_unit_test(a_large_square_has_a_triangle_of_classes),
        cmocka_unit_test(impossible_sizes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
