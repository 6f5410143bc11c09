#!/bin/sh
# Makes jfs abort a transaction and go read-only, by killing a process that waits for a read of
# metadata. Run it as root in a directory of a scratch filesystem, on a slow disk. As a control,
# give it the harmless signal CONT.
for try in $(seq 20); do
	mkdir "$try" && (cd "$try" && seq 2000 | xargs touch) || exit 2
	sync
	# This drops the pages of metadata and keeps the inodes, as a shortage of memory can.
	echo 1 >/proc/sys/vm/drop_caches
	timeout --foreground -s "${1:-TERM}" 0.05 rm "$try"/*
	touch alive || { echo "read-only at try $try" && exit 1; }
done
echo "still writable after 20 tries"
