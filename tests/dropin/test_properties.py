"""Seeded random products through every exported name, against extended precision."""

from harness import NETLIB, toy

PLAIN = "?gemm_ cblas_?gemm"


def test_every_name_with_lp64_plain_names(routed):
    routed.run_ctypes(
        "names",
        *("libblas.so.3", 32, PLAIN),
        *(toy("suffixed"), 64, "?gemm_64_ cblas_?gemm64_"),
        *(toy("scipy"), 32, "scipy_?gemm_ scipy_cblas_?gemm"),
        *(toy("scipy64"), 64, "scipy_?gemm_64_ scipy_cblas_?gemm64_"),
    )


def test_every_name_with_ilp64_plain_names(routed):
    ilp64 = toy("ilp64") if routed.is_cuda else "libopenblas64.so.0"
    routed.run_ctypes(
        "names",
        *(ilp64, 64, PLAIN),
        *(toy("index64"), 64, "?gemm_64_ cblas_?gemm_64"),
        *(toy("mkl64"), 64, "?gemm_64"),
    )


def test_reference_cblas_is_counted_once(forced):
    forced.run_ctypes("names", NETLIB / "libblas.so.3", 32, PLAIN)


def test_edge_tiles_in_little_device_memory(gpu):
    gpu.run_ctypes("tiles", "libblas.so.3", flags=["--device-memory", "2M", "--threads", "3"])


def test_offsets_beyond_32_bits(forced):
    forced.run_ctypes("far_apart", NETLIB / "libblas.so.3")


def test_unused_matrices_are_not_read(routed):
    routed.run_ctypes("unread", NETLIB / "libblas.so.3")
