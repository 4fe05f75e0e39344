"""Result files with invented figures, chosen so that each conclusion is known beforehand."""


def row(suite, variant, seconds, **members):
    common = {"suite": suite, "variant": variant, "status": "measured", "note": ""}
    return common | {"seconds": seconds, "spread": 0.01} | members


def split(suite, variant, copies, compute, **members):
    parts = {"copy_seconds": copies, "compute_seconds": compute}
    return row(suite, variant, copies + compute, **parts, **members)


def gemm(cpu_rate):
    """At 1e11 FLOP/s, the GPU wins from n = 512 with copies, and from n = 128 without."""
    for n in (8, 32, 128, 512, 2048, 8192):
        size = {"table": "sweep", "type": "double", "n": n, "flops": 2 * n**3, "bytes": 24 * n * n}
        compute = 1e-5 + size["flops"] / 5e13
        yield row("gemm", "cpu", size["flops"] / cpu_rate, **size)
        yield row("gemm", "cublas_resident", compute, **size)
        yield split("gemm", "cublas_copies", 3e-5 + size["bytes"] / 1e10, compute, **size)
        yield row("gemm", "breakeven", size["flops"] / cpu_rate / (20 if n > 2048 else 1), **size)
    small = {"table": "classic", "type": "float", "n": 10, "repeats": 10**7, "flops": 2 * 10**10}
    large = small | {"n": 30000, "repeats": 1, "flops": 54 * 10**12}
    yield row("gemm", "cpu", 0.5, **small)
    yield split("gemm", "cublas_copies", 300, 100, **small, status="extrapolated")
    yield row("gemm", "cpu", None, **large, status="skipped", note="too little memory")
    yield split("gemm", "cublas_copies", 1, 1, **large)


def others():
    formats = [("gpu_fp64", 64, 1e-15), ("gpu_fp32", 1, 1e-6), ("gpu_tf32", 0.25, 3e-4)]
    for variant, seconds, error in formats:
        yield row("precision", variant, seconds / 1000, n=3000, flops=54 * 10**9, error=error)
    for n in (10**4, 10**6, 10**8):
        size = {"type": "float", "n": n, "flops": n, "bytes": 12 * n}
        yield row("vector", "cpu_all_cores", 12 * n / 5e10, **size)
        yield row("vector", "gpu_kernel", 12 * n / 2e12, **size)
        yield row("vector", "gpu_copies", 12 * n / 8e9, **size)
    for size in (8, 2**10, 2**20, 2**28):
        for variant, rate in (("pageable", 6e9), ("pinned", 5e10)):
            seconds = max(7e-6, size / rate)
            yield row("transfer", variant, seconds, direction="upload", bytes=size)
    for operations in (1, 10, 100, 1000, 10000):
        work = {"n": 10**7, "operations": operations, "flops": 10**7 * operations, "bytes": 8e7}
        yield row("intensity", "cpu_all_cores", max(1e-3, work["flops"] / 8e11), **work)
        yield split("intensity", "gpu_register", 0.01, max(4e-5, work["flops"] / 1e13), **work)
    for threads, rate in ((32, 1e10), (4096, 1e12), (131072, 9.5e12), (2**23, 1e13)):
        yield row("scale", "gpu", 1.0, threads=threads, block=256, flops=rate)
    yield row("later", "first", 0.25, walkers=64, peak_bytes=2**20)
    yield row("later", "second", None, status="skipped", note="no GPU")


def bench(cpu_rate=1e11):
    return {
        "format": 1,
        "kind": "bench",
        "machine": {"cpu": "Some CPU", "threads": 4, "blas": "Some BLAS", "gpu": "Some GPU"},
        "conclusions": {"later": "The first is the only one."},
        "results": [*gemm(cpu_rate), *others()],
    }


def run():
    call = {"routine": "dgemm", "reason": "", "saved_seconds": 0.0, "sampled": False}
    return {
        "format": 1,
        "kind": "run",
        "command": ["python3", "train.py"],
        "wall_seconds": 10.0,
        "blas_seconds": 4.0,
        "saved_seconds": 30.0,
        "gpu_note": "the GPU was busy",
        "calls": [
            call
            | {
                "size_class": "8-15",
                "route": "small",
                "count": 10**7,
                "seconds": 1.0,
                "sampled": True,
            },
            call | {"size_class": "4096-8191", "route": "gpu", "count": 40, "seconds": 3.0},
        ],
    }


def trace():
    kernel = {"name": "void add<float, 256>(float*)", "count": 4, "seconds": 0.1, "fill": 0.5}
    copy = {"direction": "host_to_device", "memory": "pageable", "bytes": 2**30, "seconds": 0.6}
    return {
        "format": 1,
        "kind": "trace",
        "command": ["./copies"],
        "wall_seconds": 1.0,
        "devices": [{"name": "Some GPU", "resident_threads": 270336}],
        "breakdown": [
            {"part": "start_up", "label": "starting CUDA", "seconds": 0.3},
            {"part": "kernels", "label": "kernels", "seconds": 0.1},
            {"part": "copies", "label": "copies", "seconds": 0.6},
        ],
        "kernels": [kernel],
        "copies": [copy],
        "gaps": [{"from_seconds": 1e-5, "count": 3, "seconds": 1e-4}],
        "notes": ["A process ended early."],
        "findings": [{"cause": "copies", "text": "Bound by copies.", "remedy": "Copy less."}],
    }


def dqmc(beta=2.0):
    def estimate(mean):
        return {"mean": mean, "error": changed(mean, lambda _, leaf: 0.012)}

    momenta = {"k": [[0, 0, 0], [3.14159, 0, 0]]}
    regions = [("wrap", 0, 3), ("product", 1, 2), ("moves", 0, 4), ("flips", 1, 2.5)]
    return {
        "format": 1,
        "kind": "dqmc",
        "input": "ring.in",
        "settings": {"nx": "2", "ny": "1", "U": "4", "tp": "0", "mu_up": "-0.5"},
        "sites": 2,
        "beta": beta,
        "walkers": 8,
        "device": "gpu",
        "sweep_seconds": 20,
        "warnings": ["the sign is small"],
        "observables": {"density": estimate(0.87654), "spin_structure_pi": estimate(beta)},
        "classes": {"distance": [0, 1], "offset": [[0, 0, 0], [1, 0, 0]]},
        "k_classes": {"plain": momenta, "green": momenta},
        "tau": [0, 1, 2],
        "correlations": {"spin_zz": estimate([0.7, -0.3]), "pair": estimate([0.1, 0.05])},
        "transforms": {"spin_zz": estimate([[0.4], [1.0]]), "green": estimate([[0.1], [0.9]])},
        "tau_correlations": {"green": estimate([[0.5, 0.2, 0.5], [-0.3, 0, 0.3]])},
        "profile": [
            {"operation": name, "depth": depth, "count": 10, "seconds": seconds, "flops": 1e9}
            for name, depth, seconds in [*regions, ("product", 1, 1)]
        ],
        "trials": [
            {"device": "gpu", "walkers": walkers, "predicted_seconds": 160 / walkers}
            for walkers in (1, 8)
        ],
    }


def changed(value, change, key=None):
    """A copy of a document in which each leaf has become change(key, leaf)."""
    if isinstance(value, dict):
        return {name: changed(member, change, name) for name, member in value.items()}
    if isinstance(value, list):
        return [changed(member, change, key) for member in value]
    return value if key in ("format", "kind") else change(key, value)


def with_odd_numbers(document, generator):
    odd = [0, -1, -1e300, 1e-320, 1e-30, 1e-9, 1e30, 1.7e308, 2**63 - 1, None]
    share = generator.choice([0.02, 0.3, 1])

    def change(_, leaf):
        is_number = type(leaf) in (int, float)
        return generator.choice(odd) if is_number and generator.random() < share else leaf

    return changed(document, change)
