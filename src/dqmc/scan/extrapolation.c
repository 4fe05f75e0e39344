#include "dqmc/scan/extrapolation.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* What a symmetry fixes has only rounding for an error, and that says nothing of its scatter. */
static const double least_error = 1e-10;

typedef struct {
    double x, y, weight;
} datum;

static double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

static datum datum_of(const json_t *point, const char *name)
{
    const json_t *estimate = json_object_get(json_object_get(point, "observables"), name);
    const double error = fmax(number_of(json_object_get(estimate, "error")), least_error);
    return (datum){pow(number_of(json_object_get(point, "dtau")), 2),
                   number_of(json_object_get(estimate, "mean")), 1 / (error * error)};
}

/* The chance of a larger chi^2: Abramowitz and Stegun, 26.4.4 and 26.4.5. */
static double chance_of(double chi_squared, int freedom)
{
    const bool is_odd = freedom % 2 != 0;
    double chance = is_odd ? erfc(sqrt(chi_squared / 2)) : 0;
    double term = exp(-chi_squared / 2) * (is_odd ? sqrt(2 * chi_squared / M_PI) : 1);
    for (int k = 2 + is_odd; k <= freedom; k += 2) {
        chance += term;
        term *= chi_squared / k;
    }
    return freedom > 0 ? chance : (double)NAN;
}

static json_t *real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* A straight line in dtau^2, by weighted least squares. */
static json_t *fit(const json_t *points, const char *name)
{
    const size_t count = json_array_size(points);
    datum centre = {0};
    for (size_t i = 0; i < count; i++) {
        const datum one = datum_of(json_array_get(points, i), name);
        centre.weight += one.weight;
        centre.x += (one.x - centre.x) * one.weight / centre.weight;
        centre.y += (one.y - centre.y) * one.weight / centre.weight;
    }
    double spread = 0;
    double slope = 0;
    for (size_t i = 0; i < count; i++) {
        const datum one = datum_of(json_array_get(points, i), name);
        spread += one.weight * (one.x - centre.x) * (one.x - centre.x);
        slope += one.weight * (one.x - centre.x) * (one.y - centre.y);
    }
    slope /= spread;
    double chi_squared = 0;
    for (size_t i = 0; i < count; i++) {
        const datum one = datum_of(json_array_get(points, i), name);
        chi_squared += one.weight * pow(one.y - centre.y - slope * (one.x - centre.x), 2);
    }
    const double error = sqrt(1 / centre.weight + centre.x * centre.x / spread);
    return json_pack("{so so so so so}", "mean", real_or_null(centre.y - slope * centre.x), "error",
                     real_or_null(isnan(slope) ? slope : error), "slope", real_or_null(slope),
                     "chi_squared", real_or_null(chi_squared), "p_value",
                     real_or_null(chance_of(chi_squared, (int)count - 2)));
}

static json_t *other_parameters(const json_t *point, const char *key)
{
    json_t *others = json_copy(json_object_get(point, "parameters"));
    json_object_del(others, key);
    return others;
}

static json_t *fit_all(const json_t *points, json_t *parameters)
{
    json_t *observables = json_object();
    const char *name = NULL;
    const json_t *estimate = NULL;
    json_object_foreach(json_object_get(json_array_get(points, 0), "observables"), name, estimate)
    {
        json_object_set_new(observables, name, fit(points, name));
    }
    return json_pack("{so si so}", "parameters", parameters, "degrees_of_freedom",
                     (int)json_array_size(points) - 2, "observables", observables);
}

json_t *be_extrapolate(const json_t *points, const char *key)
{
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(points); i++) {
        json_t *point = json_array_get(points, i);
        json_t *others = other_parameters(point, key);
        char *name = json_dumps(others, 0);
        if (!json_object_get(groups, name))
            json_object_set_new(groups, name, json_array());
        json_array_append(json_object_get(groups, name), point);
        free(name);
        json_decref(others);
    }
    json_t *fits = json_array();
    const char *name = NULL;
    const json_t *group = NULL;
    json_object_foreach(groups, name, group)
    {
        if (json_array_size(group) > 1)
            json_array_append_new(fits,
                                  fit_all(group, other_parameters(json_array_get(group, 0), key)));
    }
    json_decref(groups);
    return fits;
}
