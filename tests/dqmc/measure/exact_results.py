"""All the means of `dqmc --json`, from an exact solution and docs/dqmc-results.md's definitions."""

import numpy as np
from exact_solvers import DOWN, SPINS, UP, BySector
from lattice_tools import hopping, load, pair_tables, transform

LAGGED = ["green", "green_up", "green_down", "green_hole", "density"]
INTEGRATED = ["spin_xx", "spin_zz", "pair", "charge"]


def site_functions(solution):
    up, down, xx = solution.green(UP), solution.green(DOWN), solution.spin_xx().real
    same = (solution.densities(UP, UP) + solution.densities(DOWN, DOWN)).real
    opposite = (solution.densities(UP, DOWN) + solution.densities(DOWN, UP)).real
    density = np.diag(same[0])
    return {
        "green": (up + down) / 2,
        "green_up": up,
        "green_down": down,
        "density_same": same / 2,
        "density_opposite": opposite / 2,
        "spin_xx": xx,
        "spin_zz": same - opposite,
        "spin_average": (same - opposite + 2 * xx) / 3,
        "pair": solution.pair().real,
        "density": same + opposite,
        "charge": same + opposite - np.outer(density, density),
    }


def integral(shown, function):
    """Over the first index."""
    return shown["dtau"] * (function.sum(0) - (function[0] + function[-1]) / 2)


def scalars(shown, functions):
    sites, slices, u = shown["sites"], shown["slices"], np.array(shown["u"])
    greens = [functions[name][0] for name in ("green_up", "green_down")]
    n = 1 - np.diagonal(greens, 0, 1, 2).real
    both = np.diag(functions["density_opposite"][0])
    hop = -sum(np.trace(hopping(shown, spin) @ greens[spin]).real for spin in SPINS) / sites
    chemical = np.sum(shown["mu"] * n) / sites
    potential = np.mean(u * (both - n.sum(0) / 2 + 0.25))
    lengths = np.linalg.norm([link[3] for link in shown["links"]], axis=1)
    nearest = tuple(
        np.array([link[:2] for link in shown["links"]])[lengths < 1.001 * min(lengths)].T
    )
    xx, zz = functions["spin_xx"][0], functions["spin_zz"][0]
    chi = integral(shown, functions["spin_zz"])
    found = {
        "density_up": n[UP].mean(),
        "density_down": n[DOWN].mean(),
        "density": n.sum() / sites,
        "double_occupancy": both.mean(),
        "magnetization_squared": np.trace(zz) / sites / 4,
        "hopping_energy": hop,
        "interaction_energy": np.mean(u * both),
        "potential_energy": potential,
        "kinetic_energy": hop - chemical - np.sum(u * n) / sites / 2,
        "energy": hop + np.mean(u * both),
        "energy_H": hop + potential - chemical,
        "spin_xx_nn": xx[nearest].mean(),
        "spin_zz_nn": zz[nearest].mean(),
        "spin_xx_structure_zero": xx.sum() / sites,
        "spin_structure_zero": zz.sum() / sites,
        "compressibility": slices * shown["dtau"] * functions["charge"][0].sum() / sites,
    }
    if shown["projection"]:
        del found["compressibility"]
    if has_lags := len(functions["green"]) > 1 and not shown["projection"]:
        found["spin_susceptibility_zero"] = chi.sum() / sites
        found["pair_susceptibility"] = integral(shown, functions["pair"]).sum() / sites
    if has_lags and slices % 2 == 0:
        found["g_local_half_beta"] = np.trace(functions["green"][slices // 2]).real / sites
    if phases := shown["phases"]:
        found["spin_xx_structure_pi"] = phases @ xx @ phases / sites
        found["spin_structure_pi"] = phases @ zz @ phases / sites
        found["spin_average_structure_pi"] = phases @ (2 * xx + zz) @ phases / sites / 3
    if phases and has_lags:
        found["spin_susceptibility_pi"] = phases @ chi @ phases / sites
    return {("observables", name): value for name, value in found.items()}


def exact_observables(job):
    """Those at equal times, by name, with the job's own Trotter step."""
    shown = load(job.input, *job.overrides())
    solution = BySector(shown, job.keys.get("symmetric", 0))
    return {at[1]: value for at, value in scalars(shown, site_functions(solution)).items()}


def tables(shown, name, function):
    """By class and by k. The tables of the results have the slice as their last index."""
    classes, signs = pair_tables(shown)
    is_green = name.startswith("green")
    is_complex = is_green and bool(shown["imaginary"][UP])

    def class_means(matrices):
        sums = np.array([np.bincount(classes.ravel(), at.ravel()) for at in matrices])
        return sums / np.bincount(classes.ravel())

    by_class = class_means(signs * function.real if is_green and not is_complex else function.real)
    # A twist that is spread over the hops leaves the sites periodic.
    shift = shown["k_shift"] * np.array(is_complex)
    grid = shown["grids"][0 if is_green else 1]
    matrices = np.stack([transform(shown, function, k["points"][0] - shift) for k in grid], 1)
    rows, columns = np.triu_indices(shown["orbitals"])
    by_k = matrices[..., rows, columns].real
    found = {"correlations": by_class[0], "transforms": by_k[0]}
    if shown["orbitals"] > 1:
        found["eigenvalues"] = np.linalg.eigvalsh(matrices[0])
    if name in LAGGED + INTEGRATED:
        found["tau_correlations"] = by_class.T
        found["tau_transforms"] = np.moveaxis(by_k, 0, -1)
    if is_complex:
        odd = class_means(signs * function.imag)
        found |= {"imaginary_correlations": odd[0], "tau_imaginary_correlations": odd.T}
    if name in INTEGRATED:
        found["susceptibilities"] = integral(shown, by_class)
        found["susceptibility_transforms"] = integral(shown, by_k)
    return {(group, name): values for group, values in found.items()}


def waves(shown, solution):
    sites = shown["sites"]
    cells = sites // shown["orbitals"]
    bonds = np.zeros((len(shown["bonds"]), sites, sites))
    for matrix, bond in zip(bonds, shown["bonds"], strict=True):
        for start, end, sign in bond["places"]:
            matrix[start, end] += sign
    if not shown["bonds"]:
        return {}
    if not shown["waves"]:
        matrix = np.array(
            [[solution.pair_fields(a, b)[0].real / cells for a in bonds] for b in bonds]
        )
        return {("waves",): np.linalg.eigvalsh(matrix + matrix.T)[::-1] / 2}
    fields = [np.tensordot(weights, bonds, 1) for _, weights in shown["waves"]]
    lagged = np.array([solution.pair_fields(field, field).real / cells for field in fields])
    return {
        ("waves",): lagged[:, 0],
        ("tau_waves",): lagged,
        ("wave_susceptibilities",): integral(shown, lagged.T),
    }


def currents(shown, solution, listed):
    lagged = []
    for label, q in zip(listed["labels"], listed["q"], strict=True):
        matrices = np.zeros((2, shown["sites"], shown["sites"]), complex)
        for start, end, t, offset in shown["links"]:
            middle = shown["positions"][start] + np.array(offset) / 2
            term = 1j * np.array(t) * offset["xyz".index(label[0])] * np.exp(1j * middle @ q)
            matrices[:, end, start] += term
            matrices[:, start, end] -= term
        lagged.append(solution.bilinear(matrices).real / shown["sites"])
    lagged = np.array(lagged)
    return {("tau_currents",): lagged, ("current_susceptibilities",): integral(shown, lagged.T)}


def exact_means(shown, solution, results):
    """By their place in the results, which only say which currents there are."""
    functions = site_functions(solution)
    found = scalars(shown, functions) | waves(shown, solution)
    if not shown["imaginary"][UP]:
        found |= currents(shown, solution, results["tau_currents"])
    for name, function in functions.items():
        found |= tables(shown, name, function)
    if not shown["projection"]:
        return found
    holes = tables(
        shown, "green_hole", (solution.hole(UP) + solution.hole(DOWN)).swapaxes(1, 2) / 2
    )
    found |= {at: values for at, values in holes.items() if at[0].startswith("tau")}
    return {at: values for at, values in found.items() if "susceptibilit" not in at[0]}


def estimates(results):
    """Each mean and error of the results, by its place. A null becomes NaN."""
    groups = {(key,): value for key, value in results.items() if isinstance(value, dict)}
    inner = {(*at, key): value for at, group in groups.items() for key, value in group.items()}
    return {
        at: (np.array(value["mean"], float), np.array(value["error"], float))
        for at, value in (groups | inner).items()
        if isinstance(value, dict) and "mean" in value
    }


def compared(results, exact):
    """Each place, with the differences and the errors there. All that has an exact value, which the
    signs and the root mean squares do not, must be in both."""
    found = estimates(results)
    assert not {at for at in found if "sign" not in at[-1] and "rms" not in at[-1]} ^ set(exact)
    for at, values in exact.items():
        means, errors = found[at]
        assert means.shape == errors.shape == np.shape(values), at
        yield at, abs(means - values), errors
