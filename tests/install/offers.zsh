# offers.zsh FOLDER TYPED: what zsh offers, with the completions in FOLDER on its path.
# Zsh completes only in its line editor, so this types into a second zsh on a terminal.
zmodload zsh/zpty
export FOLDER=$1 OFFERS=$HOME/offers
: >$OFFERS

export SETUP='
  fpath=($FOLDER $fpath); autoload compinit; compinit -u -D
  compadd() {
    local -a matches
    (( ${@[(I)-[ADO]]} )) || builtin compadd -O matches "$@"
    print -rl -- $matches >>$OFFERS
    builtin compadd "$@"
  }
  complete-and-leave() { zle complete-word; BUFFER=exit; zle accept-line }
  zle -N complete-and-leave; bindkey "^I" complete-and-leave
  PS1=ready:'
zpty shell zsh -fi
zpty -w shell 'eval $SETUP'
zpty -r shell screen '*ready:*'
zpty -wn shell $2$'\t'
zpty -r shell >/dev/null
cat $OFFERS
