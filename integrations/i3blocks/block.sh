# One session's block. `switchboard-ctl bar i3blocks` copies this beside the blocks' files.
file=${0%/*}/$BLOCK_NAME
{ read -r block && read -r click; } <"$file" || exit

# A click is for what this block printed last, whatever its file holds by now.
case $BLOCK_BUTTON in
  1) action=$(cat "$file.drawn") ;;
  3) action='switchboard-ctl attention' ;;
  4) action='switchboard-ctl cycle prev' ;;
  5) action='switchboard-ctl cycle next' ;;
  *) action= ;;
esac
[ -z "$action" ] || sh -c "$action" >/dev/null 2>&1 &

printf '%s\n' "$click" >"$file.drawn"
printf '%s\n' "$block"
