#!/bin/sh
# Usage: manual.sh BREAKEVEN OUTPUT
# Writes the man page. The commands' own help is its body, so the two cannot differ.
set -eu
export LC_ALL=C ASAN_OPTIONS=detect_leaks=0
exec >"$2"

cat <<END
.TH BREAKEVEN 1 "" "$("$1" --version)" "User Commands"
.SH NAME
breakeven \\- run matrix operations on whichever is faster, CPU or GPU
.SH SYNOPSIS
.B breakeven
.I COMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
.B breakeven run \\-\\-
.I PROGRAM
speeds up the BLAS and LAPACK calls of an unmodified program.
The other commands measure the machine, say why a GPU is no faster, and simulate the Hubbard model.
END

for command in $("$1" --help | awk '/^  [a-z]/ { print $1 }'); do
    printf '.SS %s\n.nf\n' "$command"
    "$1" "$command" --help | sed 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/'
    echo .fi
done

cat <<'END'
.SH ENVIRONMENT
Each option of
.B run
has a variable, such as BREAKEVEN_DEVICE_MEMORY for \-\-device\-memory.
CUDA_VISIBLE_DEVICES chooses the GPU.
.SH FILES
.TP
.I $XDG_CACHE_HOME/breakeven
This machine's profiles; by default in
.IR ~/.cache .
.TP
.I share/doc/breakeven
The manual, under the prefix of the installation.
.SH EXIT STATUS
0 on success, 1 on a failure, and 2 for wrong usage or bad input.
.B run
and
.B trace
pass on the status of the program.
END
