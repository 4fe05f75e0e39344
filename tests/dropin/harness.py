"""Starts programs plain, under `breakeven run`, or with the drop-in preloaded by hand."""

import collections
import contextlib
import functools
import importlib.util
import itertools
import json
import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(os.environ["BREAKEVEN_BUILD"])
HELPERS = BUILD / "tests/bin"
NETLIB = BUILD / "tests/netlib"
CLIENTS = Path(__file__).parent / "clients"
DROPIN = BUILD / "lib/libbreakeven_blas.so"
SIMULATED_DEVICE = HELPERS / "libbreakeven_sim.so"
REFERENCE_BLAS = {"LD_LIBRARY_PATH": NETLIB}
ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
HANG_SECONDS = 120


def routines_in(interface):
    """The names in those entries of the product's table."""
    table = (Path(__file__).parents[2] / "src/routines/routines.def").read_text()
    lists = re.findall(rf"(?m)^{interface}\(.*?(?:ALL|REAL|COMPLEX)\((.*?)\)", table)
    return [name for names in lists for name in re.findall(r"(\w+)_", names)]


# These leave GEMM out.
BLAS = [name for name in routines_in("BLAS") if name[1:] != "gemm"]
LEVEL_3 = [name for name in BLAS if not name.endswith("v")]
ROUTINES = BLAS + routines_in("(?:LAPACK|COMPOSED)")
SMALL_LAPACK = [name for name in ROUTINES if re.fullmatch(".((ge|po)(sv|trf|trs)|trtrs)", name)]
report_numbers = itertools.count()


def steps(words):
    return [HELPERS / "client_steps", *words.split()]


def through_ctypes(*arguments):
    return [sys.executable, CLIENTS / "through_ctypes.py", *arguments]


def library_of_wheel(name):
    folder = Path(importlib.util.find_spec(name).origin).parents[1] / f"{name}.libs"
    (path,) = folder.glob("libscipy_openblas*")
    return path


def toy(name):
    return HELPERS / f"libtoy_{name}.so"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def read_report(path):
    """A test that fails then shows why the GPU was lost, if it was."""
    report = json.loads(path.read_text())
    if "gpu_note" in report:
        print("GPU:", report["gpu_note"], file=sys.stderr)
    return report


@functools.cache
def sanitizer_runtime():
    """The path of ASan's or TSan's library if the build uses one, or else an empty string."""
    found = re.search(r"lib[at]san\S* => (\S+)", output_of("ldd", BUILD / "bin/breakeven"))
    return found[1] if found else ""


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    report: dict | None = None

    def counts(self, key="routine", **wanted):
        """Calls in the report by `key`, from the rows that have the wanted values."""
        totals = collections.Counter()
        for row in self.report["calls"]:
            if wanted.items() <= row.items():
                totals[row[key]] += row["count"]
        return dict(totals)

    @property
    def routes(self):
        return self.counts("route")

    def only_line(self):
        """Standard error, which must be one line, with nothing on standard output."""
        assert self.stdout == ""
        assert len(self.stderr.splitlines()) == 1, self.stderr
        return self.stderr


@dataclass
class Machine:
    """A cache and a device, with the --device that `run` and `preload` use."""

    folder: Path
    cache: Path
    variables: dict = field(default_factory=dict)
    route: str = "auto"
    build: Path = BUILD

    @property
    def is_cuda(self):
        return "BREAKEVEN_BACKEND" not in self.variables

    def profile_path(self, kind):
        (path,) = (self.cache / "breakeven").glob(f"{kind}-*.json")
        return path

    def scale_gpu(self, factor, link_rate=None):
        """Rewrites the profile: the GPU starts at once, and takes `factor` times as long."""
        path = self.profile_path("machine")
        profile = json.loads(path.read_text())
        device = profile["machine"]["gpu"]
        device["start_seconds"] = device["launch_seconds"] = 1e-6
        for curves in [*device["resident"].values(), *device["link"].values()]:
            for name, points in curves.items():
                curves[name] = [[work, seconds * factor] for work, seconds in points]
        for curves in device["link"].values() if link_rate else []:
            for name, points in curves.items():
                curves[name] = [[work, work / link_rate] for work, _ in points]
        path.write_text(json.dumps(profile))

    def processes(self, name=""):
        """Those that are left of what this machine has started, known by their cache."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                is_named = name.encode() in (folder / "cmdline").read_bytes()
                is_ours = f"={self.cache}\0".encode() in (folder / "environ").read_bytes()
                if is_named and is_ours and int(folder.name) != os.getpid():
                    found.append(int(folder.name))
        return found

    def workers(self):
        return self.processes("breakeven-worker")

    def device_events(self):
        log = Path(self.variables["SIM_LOG"])
        return log.read_text().split() if log.exists() else []

    def peak_device_bytes(self):
        """Needs SIM_LOGS_PEAKS."""
        return max(int(event[5:]) for event in self.device_events() if event.startswith("peak="))

    def environment(self, variables):
        merged = {**os.environ, "XDG_CACHE_HOME": self.cache, **self.variables, **variables}
        if sanitizer_runtime():
            # Python and the Fortran testers leak by design, and do not link the runtime.
            merged["LD_PRELOAD"] = f"{sanitizer_runtime()} {merged.get('LD_PRELOAD', '')}".strip()
            merged["TSAN_OPTIONS"] = "halt_on_error=1"
            merged["ASAN_OPTIONS"] = (
                "detect_leaks=0:verify_asan_link_order=0:protect_shadow_gap=0:"
                f"include_if_exists='{HELPERS}/%b.asan'"
            )
        return {name: str(value) for name, value in merged.items() if value is not None}

    @contextlib.contextmanager
    def start(self, program, env=None, **options):
        """Yields the running program, and afterwards ends whatever is left of it."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(
            [str(word) for word in program],
            env=self.environment(env or {}),
            text=True,
            start_new_session=True,
            **{"cwd": self.folder, **pipes, **options},
        ) as process:
            try:
                yield process
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def plain(self, program, status=0, stdin="", **options):
        """Runs a program, which must end with `status` unless that is None."""
        with self.start(program, **options) as process:
            stdout, stderr = process.communicate(stdin, timeout=HANG_SECONDS)
        assert status in (None, process.returncode), (
            f"{process.returncode}: {program}\n{stderr[:3000]}"
        )
        return Outcome(process.returncode, stdout, stderr)

    def command(self, *arguments, **options):
        return self.plain([self.build / "bin/breakeven", *arguments], **options)

    def run(self, program, *flags, **options):
        path = self.folder / f"report-{next(report_numbers)}.json"
        flags = ["--device", self.route, "--report", path, *flags]
        outcome = self.command("run", *flags, "--", *program, **options)
        outcome.report = read_report(path)
        return outcome

    def python(self, *arguments, env=None, **options):
        """Runs Python plain, where it can import the package."""
        env = {"PYTHONPATH": self.build / "python", "BREAKEVEN_DEVICE": self.route, **(env or {})}
        return self.plain([sys.executable, *arguments], env=env, **options)

    def preload(self, program, env=None, **options):
        # LD_PRELOAD cannot hold a path with a space, so the loader is told where to look.
        env = {"BREAKEVEN_DEVICE": None if self.route == "auto" else self.route, **(env or {})}
        folders = [self.build / "lib", env.get("LD_LIBRARY_PATH", os.getenv("LD_LIBRARY_PATH"))]
        env["LD_LIBRARY_PATH"] = ":".join(str(folder) for folder in folders if folder)
        return self.plain(program, env={"LD_PRELOAD": DROPIN.name, **env}, **options)

    def expect(self, outcome, products, idle=None):
        """The report has exactly these calls by routine, and the products took the forced route."""
        everything = collections.Counter(products) + collections.Counter(idle)
        assert outcome.counts() == everything
        if self.route in ("gpu", "hybrid"):
            assert outcome.counts(route=self.route) == products
        elif self.route != "auto":
            taken = outcome.counts(route=self.route)
            assert all(taken.get(routine, 0) >= count for routine, count in products.items()), taken
            assert set(outcome.routes) <= {self.route, "cpu"}

    def recorded(self, arguments, env=None):
        """The command of client_routines, after a plain run has recorded the answers."""
        program = [HELPERS / "client_routines", *arguments, self.folder / "answers"]
        assert int(self.plain([*program, "--record"], env=env).stdout) > 0
        return program

    def run_routines(self, *arguments, flags=(), env=None, launcher=(), is_bare=False):
        program = [*launcher, *self.recorded(arguments, env)]
        return self.preload(program, env) if is_bare else self.run(program, *flags, env=env)

    def start_routines(self, *arguments):
        run = [self.build / "bin/breakeven", "run", "--quiet", "--device", self.route, "--"]
        return self.start([*run, *self.recorded(arguments)])

    def run_ctypes(self, *arguments, flags=(), **options):
        """Runs a scenario of through_ctypes.py, checks the report, and returns its result."""
        outcome = self.run(through_ctypes(*arguments), *flags, **options)
        made = json.loads(outcome.stdout.splitlines()[-1])
        assert made["products"] or made["idle"]
        self.expect(outcome, made["products"], made["idle"])
        return made
