#!/bin/bash
# Completion for perfledger in bash. The build appends _perfledger_options, which maps
# each command to its options: --flag, --name= for any value, --name=a|b for a choice.
# shellcheck disable=SC2154
_perfledger() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local command='' words='' name option

	for name in "${!_perfledger_options[@]}"; do
		if [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " == " $name "* ]]; then
			command=$name
		elif ((COMP_CWORD == 1)); then
			words+=" ${name%% *}"
		elif [[ $COMP_CWORD == 2 && $name == "$previous "* ]]; then
			words+=" ${name#* }"
		fi
	done

	for option in ${command:+${_perfledger_options[$command]}}; do
		if [[ $option == "$previous="* ]]; then
			option=${option#*=}
			words=${option//|/ }
			break
		fi
		[[ $current != -* ]] || words+=" ${option%%=*}"
	done
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _perfledger perfledger

