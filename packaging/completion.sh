# shellcheck shell=bash
# Completion for bash. Commands, options and suites come from the program's own help.
_breakeven() {
    local word=$2 before=$3 command=${COMP_WORDS[1]} choices='' i
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        fi
    done
    # Bash makes a word of the sign in --device=gpu.
    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | awk '/^  [a-z]/ { print $1 }')
    elif [[ $word == -* ]]; then
        choices=$("$1" "$command" --help 2>/dev/null | grep -oE '^ +(-., )?--[a-z0-9-]+' |
            grep -oE -- '--.*')
    else
        case $command:$before in
        run:--device) choices='auto cpu small gpu hybrid' ;;
        dqmc:--device) choices='auto cpu gpu' ;;
        run:--emulate-fp64) choices='never auto always' ;;
        explain:explain) choices='sgemm dgemm cgemm zgemm' ;;
        bench:--blas | bench:--csv | bench:--html | bench:--json) ;;
        bench:*) choices="all $("$1" bench --help | awk '/^  [a-z]/ { print $1 }')" ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _breakeven breakeven
