# shellcheck shell=bash
# Bash completion for blastrace. The candidates come from its --help and from `blastrace list`.

_blastrace_set_candidates() {
  mapfile -t COMPREPLY < <(compgen -P "$1" -W "$2" -- "$3")
}

# Completes the last name in a selector.
_blastrace_complete_selector() {
  local name=${2##*[,!\'\"@]} names
  local before=${2%"$name"}
  if [[ $before == *@ ]]; then
    names='matmul solver compute transfer setup'
    [[ $COMP_WORDBREAKS != *@* ]] || before=@ # bash replaces only the text from the @ on
  else
    names=$("$1" list 2>/dev/null | sed -n 's/(.*//;/^cu[[:alnum:]_]*$/{s/_v2//;p}')
  fi
  _blastrace_set_candidates "${before#[\'\"]}" "$names" "$name"
}

_blastrace() {
  local line=${COMP_LINE:0:COMP_POINT} words command=() option help choices
  # Not COMP_WORDS, which bash has also split at = and @.
  read -ra words <<<"$line"
  [[ $line != *[[:space:]] ]] || words+=("")
  local current=${words[-1]} previous=${words[-2]}
  COMPREPLY=()
  if [[ " ${words[*]:0:${#words[@]}-1} " == *" -- "* ]]; then
    [[ $previous != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$current")
    return 0
  fi
  ((${#words[@]} == 2)) || [[ ${words[1]} == -* ]] || command=("${words[1]}")
  help=$("$1" "${command[@]}" --help 2>/dev/null)

  option=$previous
  [[ $current != --*=* ]] || { option=${current%%=*} current=${current#*=}; }
  [[ $option =~ ^--[a-z-]+$ ]] && choices=$(sed -n "s/^ .*$option=\([^ ]*\).*/\1/p" <<<"$help")
  if [[ $current == -* ]]; then
    _blastrace_set_candidates "" "$(grep -oP '^ +(-\w, )?\K--[a-z-]+' <<<"$help")" "$current"
  elif [[ $choices == VERDICT,* ]]; then
    _blastrace_set_candidates "${current%"${current##*,}"}" \
      'none unreached reported recovered unsupported inconclusive ignored hung crashed' "${current##*,}"
  elif [[ $choices =~ ^[[:lower:]\|]+$ ]]; then
    _blastrace_set_candidates "" "${choices//|/ }" "$current"
  elif [[ $choices == SELECTOR || $choices == RULE || ${command[0]} == inject || ${command[0]} == list ]]; then
    _blastrace_complete_selector "$1" "$current"
  elif ((${#words[@]} == 2)); then
    _blastrace_set_candidates "" "$(sed -n '/^Commands/,/^$/s/^  \([a-z]*\).*/\1/p' <<<"$help")" "$current"
  fi
}

complete -o default -F _blastrace blastrace
