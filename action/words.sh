# shellcheck shell=bash
# Shell words as text: quotes and backslashes count, and nothing is ever expanded or run.

# Sets the array `words`. Fails on a quote that is never closed, or a backslash at the very end.
split_words() {
  local text=$1 word="" in_word="" quote="" character position
  words=()
  for ((position = 0; position < ${#text}; position++)); do
    character=${text:position:1}
    if [[ $character == "\\" && $quote != "'" ]]; then
      position=$((position + 1))
      character=${text:position:1}
      [[ -n $character ]] || return 1
      [[ $character != $'\n' ]] || continue
      [[ -z $quote || $character == [\\\"\$\`] ]] || word+="\\"
      word+=$character in_word=1
    elif [[ -n $quote ]]; then
      if [[ $character == "$quote" ]]; then quote=""; else word+=$character; fi
    elif [[ $character == [\'\"] ]]; then
      quote=$character in_word=1
    elif [[ $character == [$' \t\r\n'] ]]; then
      [[ -z $in_word ]] || words+=("$word")
      word="" in_word=""
    else
      word+=$character in_word=1
    fi
  done
  [[ -z $in_word ]] || words+=("$word")
  [[ -z $quote ]]
}

# Prints one word as a person would type it.
quoted() {
  local apostrophe="'\\''"
  if [[ $1 =~ ^[A-Za-z0-9_./:@+=,-]+$ ]]; then
    printf %s "$1"
  else
    local escaped=${1//\'/$apostrophe}
    printf "'%s'" "$escaped"
  fi
}
