# ctar_load and xtar_load, against GNU tar and bsdtar, from a warm cache and with no sync. The
# loads neither look up nor restore owners, so the peers are spared that too.
# shellcheck shell=bash

register ctar_load "archive a tree" bsdtar:libarchive-tools strace:strace
register xtar_load "extract that archive" bsdtar:libarchive-tools strace:strace

TREE_BYTES=277000000
TAR=(tree=generated "size=$TREE_BYTES" sync=none)
AS_A_USER=(--no-same-owner --no-same-permissions)

# Prints a digest of the types, sizes, times and names of the entries in an archive.
archive_digest() {
	tar --full-time -tvf "$1" | awk '{ $2 = ""; print }' | sort | cksum
}

# The same for a directory.
tree_digest() {
	find "$1" -mindepth 1 \( -type f -printf '%M %s %Ts %P\n' -o -printf '%y %Ts %P\n' \) | sort | cksum
}

timed_packer() {
	start_afresh
	timed "$@"
	moved read_bytes "$TREE_BYTES"
	moved written_bytes "$archive_bytes"
	same "the archive's entries" "$digest" "$(archive_digest scratch/tree.tar)"
}

ctar_contest() {
	timed_packer "$PASS" run ctar_load . "${TAR[@]}"
}

ctar_tar() {
	timed_packer tar --numeric-owner -cf scratch/tree.tar -C kept/tree "${tops[@]}"
}

ctar_bsdtar() {
	timed_packer bsdtar --numeric-owner --format gnutar -cf scratch/tree.tar -C kept/tree "${tops[@]}"
}

ctar_floor() {
	start_afresh
	timed_floor
}

line_ctar_load() {
	local tops digest archive_bytes
	start_afresh
	"$PASS" prepare ctar_load . "${TAR[@]}"
	show_tree kept/tree
	mapfile -t tops < <(ls kept/tree)
	trace_calls run ctar_load "${TAR[@]}"
	tar -df scratch/tree.tar -C kept/tree >"$TEMP/differences" || [ $? -eq 1 ]
	same "the archive's contents" "" "$(grep -v 'id differs$' "$TEMP/differences")"
	digest=$(archive_digest scratch/tree.tar)
	archive_bytes=$(stat -c %s scratch/tree.tar)

	alternate ctar_contest ctar_tar ctar_bsdtar ctar_floor
	show_times ctar_contest ctar_tar ctar_bsdtar ctar_floor
	ratio wall_s ctar_tar ctar_contest '>=' 1.1
	ratio cpu_s ctar_tar ctar_contest '>=' 1.1
	ratio wall_s ctar_bsdtar ctar_contest
	near_floor ctar_contest ctar_floor
}

timed_extractor() {
	timed "$@"
	moved written_bytes "$TREE_BYTES"
	same "the extracted entries" "$digest" "$(tree_digest scratch/tree)"
}

xtar_contest() {
	start_afresh
	timed_extractor "$PASS" extract xtar_load . "${TAR[@]}"
}

xtar_tar() {
	start_afresh
	mkdir scratch/tree
	timed_extractor tar "${AS_A_USER[@]}" -xf kept/tree.tar -C scratch/tree
}

xtar_bsdtar() {
	start_afresh
	mkdir scratch/tree
	timed_extractor bsdtar "${AS_A_USER[@]}" -xf kept/tree.tar -C scratch/tree
}

xtar_floor() {
	start_afresh
	timed_floor
}

# The load's whole pass removes the tree again.
timed_whole_pass() {
	start_afresh
	timed "$@"
	moved written_bytes "$TREE_BYTES"
	same "what is left" "" "$(ls -A scratch)"
}

xtar_whole_pass() {
	timed_whole_pass "$PASS" run xtar_load . "${TAR[@]}"
}

xtar_tar_and_rm() {
	timed_whole_pass sh -c "mkdir scratch/tree &&
		tar ${AS_A_USER[*]} -xf kept/tree.tar -C scratch/tree && exec rm -r scratch/tree"
}

line_xtar_load() {
	local digest
	start_afresh
	"$PASS" prepare xtar_load . "${TAR[@]}"
	trace_calls extract xtar_load "${TAR[@]}"
	show_tree scratch/tree
	tar -df kept/tree.tar -C scratch/tree >"$TEMP/differences" || [ $? -eq 1 ]
	same "the extracted contents" "" "$(grep -v 'id differs$' "$TEMP/differences")"
	digest=$(tree_digest scratch/tree)

	alternate xtar_contest xtar_tar xtar_bsdtar xtar_floor xtar_whole_pass xtar_tar_and_rm
	show_times xtar_contest xtar_tar xtar_bsdtar xtar_floor xtar_whole_pass xtar_tar_and_rm
	ratio wall_s xtar_tar xtar_contest '>=' 1.1
	ratio cpu_s xtar_tar xtar_contest '>=' 1.1
	ratio wall_s xtar_tar_and_rm xtar_whole_pass '>=' 1.1
	ratio cpu_s xtar_tar_and_rm xtar_whole_pass '>=' 1.1
	ratio wall_s xtar_bsdtar xtar_contest
	near_floor xtar_contest xtar_floor
}
