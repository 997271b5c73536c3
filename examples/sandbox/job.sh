#!/bin/sh
# Counts the words of each chapter. A result appears by a rename, so half of one is never taken for a whole.
set -e
mkdir -p counts
for chapter in chapters/*; do
  result="counts/$(basename "$chapter")"
  [ -f "$result" ] && continue
  echo "Counting $chapter"
  wc -w < "$chapter" > "$result.part"
  sleep 0.5
  mv "$result.part" "$result"
done
awk '{ sum += $1 } END { print sum }' counts/* > total.txt
