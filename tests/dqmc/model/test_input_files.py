"""Keys and geometries as people write them, right and wrong."""

import os
import re
import subprocess

import pytest
from lattice_tools import (
    EXAMPLES,
    hopping,
    load,
    refusal,
    without_notes,
    write,
    write_geometry,
)

QUEST_KEYS = """ofile=a gfile=a.geom nx=4 ny=4 U=2 t_up=1 t_dn=1 mu_up=0 mu_dn=0 L=8 dtau=0.1
    bcond=0,0,0 nwarm=1 npass=9 tausk=1 nbin=3 ntry=0 tdm=0 seed=1 north=4 nwrap=4 fixwrap=1
    difflim=1e-3 errrate=1e-3 HSF=1 HSFin=in HSFout=out gamma=0 accept=0 reject=0 delta1=1 delta2=1
    ssxx=0 n=16 nz=2 nhist=0 nitvl=4 dmu=0 debug=0"""
PAIRING = (EXAMPLES / "pairing.geom").read_text()
HONEYCOMB = (EXAMPLES / "honeycomb.geom").read_text()

SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: re.sub(" +", "\t", text),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "indented": lambda text: "  " + text.replace("\n", " \n  "),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "comments": lambda text: text.replace("\n", " # 1,5 = é\n#phase two\n#NN hops\n"),
    "lower case": str.lower,
    "fortran": lambda text: re.sub(r"(\d\.\d+)", r"\1D+00", text),
    "three decimals": lambda text: re.sub(r"(?m)(?<![^ \n])(-?[0-6])(?![^ \n])", r"\1.000", text),
    "comments like headers": lambda text: text.replace("\n0  0 ", "\n#Pairs\n0  0 "),
    "no ending": lambda text: text.replace("#END", "").rstrip(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling_makes_no_difference(tmp_path, spelling):
    respell, keys = SPELLINGS[spelling], "nx = 3\nU = 2.5\nL = 8\nmu_up = -0.25\n"
    clean = load(write(tmp_path / "a.in", keys))
    assert (clean["u"][0], clean["slices"], clean["mu"][0][0]) == (2.5, 8, -0.25)
    assert load(write(tmp_path / "a.in", respell(keys))) == clean
    for text in (PAIRING, HONEYCOMB):
        clean = without_notes(load(write_geometry(tmp_path, text)))
        assert without_notes(load(write_geometry(tmp_path, respell(text)))) == clean


def test_a_locale_with_a_decimal_comma_makes_no_difference(tmp_path):
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    table = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    charmap = f"<code_set_name> ANSI_X3.4-1968\nCHARMAP\n{table}END CHARMAP\n"
    files = ["-i", write(tmp_path / "source", source), "-f", write(tmp_path / "map", charmap)]
    subprocess.run(["localedef", "-c", *files, tmp_path / "comma"], capture_output=True)
    settings = {"PATH": os.environ["PATH"], "LOCPATH": str(tmp_path), "LC_NUMERIC": "comma"}
    assert subprocess.check_output(["locale", "decimal_point"], env=settings) == b",\n"
    # glibc keeps its copy of LOCPATH, which the leak checker would report.
    settings["ASAN_OPTIONS"] = "detect_leaks=0"
    assert load(EXAMPLES / "honeycomb.in", env=settings) == load(EXAMPLES / "honeycomb.in")


def test_every_key_of_quest_is_used_or_noted(tmp_path):
    write_geometry(tmp_path, PAIRING)
    for lines in (QUEST_KEYS.split(), [k for k in QUEST_KEYS.split() if "gfile" not in k]):
        shown = load(write(tmp_path / "a.in", "\n".join([*lines, "HSFtype=0"])))
        idle = re.findall(r"a\.in:\d+: (\w+) has no effect", "\n".join(shown["notes"]))
        for key in (line.split("=")[0] for line in lines):
            assert (key in idle) != (key in shown["settings"]), key


@pytest.mark.parametrize("name", ["square_tp", "antiperiodic"])
def test_the_settings_are_an_input_for_the_same_run(tmp_path, name):
    shown = load(EXAMPLES / f"{name}.in", "seed=18446744073709551615", "L=7", "mu=1e-3")
    text = "".join(f"{key} = {value}\n" for key, value in shown["settings"].items())
    assert without_notes(load(write(tmp_path / "a.in", text), cwd=EXAMPLES)) == without_notes(shown)


@pytest.mark.parametrize(
    ("text", "overrides", "expected"),
    [
        ("nx=2", "", "L=12 dtau=0.125 beta=1.5 ny=4 ofile=quest npass=5000"),
        ("beta=4", "", "L=32 dtau=0.125"),
        ("beta=4 U=-8", "", "L=128 dtau=0.03125 ntry=1 tausk=1 every_wrap=1 channel=auto"),
        ("beta=4 U=8 dtau=0.125 tausk=10 ntry=0", "", "L=32 tausk=10 every_wrap=0 ntry=0"),
        ("tdm=1 channel=Complex", "", "tausk=2 every_wrap=0 channel=complex"),
        ("beta=0.3", "", "L=3 beta=0.3"),
        ("beta=3 dtau=0.1", "", "L=30"),
        ("beta=4 L=16", "", "dtau=0.25"),
        ("beta=1 L=3 dtau=0.3333333", "", "L=3"),
        ("L=20 dtau=0.1", "beta=4", "L=40 dtau=0.1"),
        ("L=20 dtau=0.1", "L=30", "beta=3"),
        ("beta=2 L=20", "dtau=0.05", "L=40"),
        ("beta=2 dtau=0.1", "L=8", "dtau=0.25"),
        ("beta=2", "L=8 dtau=0.5", "beta=4"),
        ("mu_up=1 mu_dn=2", "MU=3", "mu_up=3 mu_dn=3"),
        ("mu=1 t=2", "mu_dn=2 t_up=1", "mu_up=1 mu_dn=2 t_up=1 t_dn=2"),
        ("mu=1 mu_up=1", "", "mu_dn=1"),
        ("U=1 U=2.0,2.0 npass=1e4 ofile='b'", "", "U=2 npass=10000 ofile=b"),
        ("nx=6.000 nwarm=0.000 npass=5000.000", "", "nx=6 nwarm=0 npass=5000"),
        ("ofile=\"r#1\" HSFout='a\"#'#b'", "", 'ofile=r#1 HSFout=a"#'),
        ("ofile=it's#ours'", "HSFout=r#1", "ofile=it's HSFout=r#1"),
        ("nx='6'", "", "nx=6"),
        ("ntry=99", "", "ntry=16"),
        ("HSF=-1", "HSFin=old", "HSF=1 HSFin=old"),
    ],
)
def test_keys_combine(tmp_path, text, overrides, expected):
    shown = load(write(tmp_path / "a.in", text.replace(" ", "\n")), *overrides.split())
    assert set(expected.split()) <= {f"{key}={value}" for key, value in shown["settings"].items()}


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("dtua = 0.1", "unknown key 'dtua'; did you mean dtau?"),
        ("mu_down = 1", "did you mean mu_dn?"),
        ("nwarmup = 1", "did you mean nwarm?"),
        ("temperature = 1", "unknown key 'temperature'; docs"),
        ("walkers = 8", "--walkers"),
        ("channel = spin", "must be auto, real or complex"),
        ("U 4", "not of the form key = value"),
        ("U =", "U has no value"),
        ("dtau = 0,1", "decimal comma"),
        ("mu = -1,1", "decimal comma"),
        ("mu = 2,2", "decimal comma"),
        ("U = 4.0, -4.0", "must be one number"),
        ("npass = 5.000", "thousands separator"),
        ("nwarm = 1,000", "thousands separator"),
        ('ofile = "r#1', "between two quotes"),
        ('ofile = ""', "between two quotes"),
        ("ofile = “r”", "typeset quotes"),
        ("dtau = -0.1", "dtau = -0.1 must be positive"),
        ("U = nan", "is not a number"),
        ("U = 0x10", "is not a number"),
        ("U = 4 eV", "is not a number"),
        ("U = −4", "not ASCII"),
        ("U = 1e999", "beyond the limit"),
        ("L = 2.5", "not a whole number"),
        ("L = 0", "must be from 1 to 100000"),
        ("nbin = 1", "must be from 2"),
        ("seed = -1", "must not be negative"),
        ("seed = 18446744073709551616", "too large"),
        ("density = 2", "must be below 2"),
        ("density = 1\nnwarm = 0", "nwarm = 0"),
        ("bcond = 0.5\nbcond_dn = -0.5", "contradicts"),
        ("projector = 1", "needs theta"),
        ("projector = 1\ntheta = 2\nnx = 3\nny = 3", "give n_up and n_dn"),
        ("n_up = 3\nprojector = 1\ntheta = 2", "give both"),
        ("n_up = 17\nn_dn = 1\nprojector = 1\ntheta = 2", "more than the 16 sites"),
        ("density = 0.8\nprojector = 1\ntheta = 2", "fixed particles"),
        ("flux = 1.5", "1 or 2 would fit"),
        ("flux = 1\nny = 1", "bcond = 2f"),
        ("bcond = 0,5", "decimal comma"),
        ("bcond = 1\nnx = 2", "needs 3 sites"),
        ("HSFtype = 1", "continuous fields"),
        ("HSF = 1", "name it with HSFin"),
        ("mu = 1\nmu_dn = 0", "mu = 1 contradicts mu_dn = 0"),
        ("beta = 3\nL = 10\ndtau = 0.1", "contradicts L x dtau"),
        ("beta = 1\ndtau = 0.3", "L = 4 would take dtau = 0.25"),
        ("beta = 1e6", "more than 100000 slices"),
        ("nx = 1000\nny = 1000", "to 16384 sites"),
        ("gfile = absent.geom", "neither beside the input"),
        (f"tp = 0.2\ngfile = {EXAMPLES}/tilted.geom", "add the hopping to its #HAMILT"),
        ("U = \0", "byte 0x00 is not text"),
    ],
)
def test_a_bad_key_is_refused_with_its_line(tmp_path, lines, cause):
    message = refusal(write(tmp_path / "a.in", f"# first\n\n{lines}\n"))
    assert "a.in:3: " in message
    assert cause in message


def test_a_name_that_a_comment_cuts_gets_a_note(tmp_path):
    (note,) = load(write(tmp_path / "a.in", "nx = 4#wide\nofile = r#1"))["notes"]
    assert "a.in:2: ofile is r, since # starts a comment" in note


def test_a_bad_file_is_refused(tmp_path):
    path = tmp_path / "a.in"
    assert "No such file" in refusal(path)
    assert "Is a directory" in refusal(tmp_path)
    assert "no line of the form" in refusal(write(path, "# nothing\n"))
    assert "limit of 4 MiB" in refusal(write(path, "#" * 5_000_000))
    assert "this is a geometry file" in refusal(EXAMPLES / "lieb.geom")
    assert refusal(EXAMPLES / "small.in", "bata=2").startswith("--set: unknown key 'bata'")
    path.write_text("nx = 4", encoding="utf-16")
    assert "UTF-16" in refusal(path)


def test_the_geometry_is_sought_beside_the_input_first(tmp_path):
    write(tmp_path / "tilted.geom", PAIRING)
    assert load(EXAMPLES / "tilted.in", cwd=tmp_path)["sites"] == 10
    write(tmp_path / "geom.def", HONEYCOMB)
    assert load(write(tmp_path / "a.in", "L = 4"))["sites"] == 18
    assert load(tmp_path / "a.in", "nx=3")["sites"] == 12


def test_only_an_override_replaces_the_geometrys_u(tmp_path):
    path = write(tmp_path / "a.in", f"gfile = {EXAMPLES}/bilayer.geom\nU = 9")
    assert load(path)["u"][:2] == [4, 0]
    assert load(path, "U=-2")["u"][:2] == [-2, 0]


def edited(folder, old, new):
    text = HONEYCOMB if old in HONEYCOMB else PAIRING
    assert old in text
    return write_geometry(folder, text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("#NDIM\n2", "#NDIM\n4", ":3: #NDIM is 4, but must be from 0 to 3"),
        ("1.5  -0.866", "1.5 0.866", ":6: the vectors of #PRIM are zero or not independent"),
        ("1.5  -0.866", "1,5 -0.866", ":6: '1,5' has a decimal comma"),
        ("0  3\n", "", ":8: #SUPER ends here"),
        ("0  3\n", "6 0\n", ":9: the vectors of #SUPER are zero or not independent"),
        ("0  3\n", "0 9000\n", ":9: #SUPER has 27000 cells; the limit is 16384 sites"),
        ("0  3\n", "0 3000\n", ":10: 2 orbitals in 9000 cells are 18000 sites"),
        ("B  1  0  0\n", "B 1 0\n", ":12: this row of #ORB is too short; it takes label x y z"),
        ("0  1     1 ", "0 2 1 ", ":14: the second orbital is 2, but must be from 0 to 1"),
        (
            "0  1     1 ",
            "0 1 1.2 ",
            ":14: (1.2, 0, 0) leads from orbital 0 to no site of orbital 1",
        ),
        ("0     4\n#SYMM", "0 -4\n#SYMM", ":18: U = -4 here but 4 on line 17; U of mixed sign"),
        ("#SYMM", "on-site terms\n#SYMM", ":19: 'on-site' is not a number"),
        ("c6 ", "r6 ", ":20: 'r6' is no operation"),
        ("0  0  1\n", "0 0 0\n", ":20: the axis of this operation has no length"),
        ("#PHASE", "#PHSAE", ":22: unknown section '#PHSAE'; did you mean #PHASE?"),
        ("#PHASE", "#Phases", ":22: unknown section '#Phases'; did you mean #PHASE?"),
        ("#SYMM", "# Symmetries:\n#", ":19: unknown section '#Symmetries'; did you mean #SYMM?"),
        (
            "#SYMM",
            "#Symmetry",
            ":20: 'c6' is not a number; this row of #HAMILT takes a b dx dy dz "
            "t_up t_dn U; line 19 is a comment, and does not start #SYMM",
        ),
        ("#HAMILT", "#Hamiltonian", ":13: unknown section '#Hamiltonian'; did you mean #HAMILT?"),
        ("#ORB", "#Bond\n0 1 1 0 0\n#ORB", ":10: unknown section '#Bond'; did you mean #BONDS?"),
        ("0     4\n#SYMM", "0 0 4\n#SYMM", ":18: this row of #HAMILT has a number too many"),
        ("0  -1\n", "0 0 -1\n", ":26: this row of #PHASE has a number too many"),
        ("0  3\n", "0 3.500\n", ":9: '3.500' is not a whole number"),
        ("#PHASE", "#ORB", ":22: #ORB already began on line 10"),
        ("#HAMILT", "#", ": there is no #HAMILT section"),
        ("0  0   # bond 2", "0 1 #", ":22: (1, 0, 1) leads from orbital 0 to no site"),
        ("3  -3\non", "3 -1\non", ":25: bond -1 is not in #BONDS"),
        ("3  -3\non", "3 3\non", ":25: bond 3 is named twice"),
        ("3  -3\non", "3\non", ":26: this wave has more weights than the 4 bonds"),
        ("on-site     1", "on-site 0", ":26: every weight of this wave is 0"),
    ],
)
def test_a_bad_geometry_is_refused_with_its_line(tmp_path, old, new, message):
    assert f"a.geom{message}" in refusal(edited(tmp_path, old, new))


@pytest.mark.parametrize(
    ("old", "new", "note", "has_phases"),
    [
        ("B  1  0  0  -1\n", "", ":22: #PHASE is incomplete: a site of orbital 1", False),
        ("B  1  0  0  -1", "B 2 0 0 -1", ":26: this row matches no further site, and #", False),
        ("#PHASE\n1", "#PHASE\n2", ":22: the cell of #PHASE does not tile", False),
        ("#PHASE", "# PHASE", ":23: this text is in no section", False),
        ("#END", "#K-POINT\n0 0 0", ":28: this text is in no section", True),
        ("\n1  1 ", "\n\n1  1 ", ":18: QUEST would end #HAMILT here", True),
        ("c6 ", "c4 ", ":20: this is no symmetry of the lattice", True),
        ("0     4\n#SYMM", "0 3\n#SYMM", ":20: this is no symmetry of the Hamiltonian", True),
        ("1    1     0", "1 1 2", ":14: U has no effect on a row that joins two sites", True),
        ("0.8660254038\n", "0.8660254038 1\n", ":5: component 3 has no effect", True),
    ],
)
def test_a_doubtful_geometry_gets_a_note(tmp_path, old, new, note, has_phases):
    shown = load(edited(tmp_path, old, new))
    assert len(shown["notes"]) == 1
    assert f"a.geom{note}" in shown["notes"][0]
    assert bool(shown["phases"]) == has_phases


def test_older_columns_get_a_note(tmp_path):
    shown = load(write_geometry(tmp_path, PAIRING.replace("1    1     0", "1 0 0")))
    assert "spin down does not hop" in shown["notes"][0]
    assert not hopping(shown, 1).any()


def test_short_directions_in_a_geometry(tmp_path):
    shown = load(edited(tmp_path, "6  0\n0  6", "2 0\n0 1"))
    assert hopping(shown).tolist() == [[0, -2], [-2, 0]]
    assert shown["mu"][0] == [0, 0]
    assert "to its own site is left out" in shown["notes"][0]


def test_positions_may_be_rounded(tmp_path):
    shown = load(write_geometry(tmp_path, HONEYCOMB.replace("0.8660254038", "0.866")))
    assert shown["pairs"] == load(EXAMPLES / "honeycomb.in")["pairs"]
