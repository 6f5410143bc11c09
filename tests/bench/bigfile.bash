# io_load and read_load, against dd and fio. With sync=pass a load ends by evicting its file, so
# the peers do that too. dd runs with its usual block size and with the loads' own, and the best
# peer is the one to beat.
# shellcheck shell=bash

register io_load "write 1 GiB, sync it and evict it" fio:fio strace:strace
register read_load "read 1 GiB cold and evict it" fincore:util-linux-extra strace:strace

BIGFILE_BYTES=$((1 << 30))
BIGFILE=("size=$BIGFILE_BYTES" sync=pass)

# timed_evicting FILE COMMAND...
timed_evicting() {
	# shellcheck disable=SC2016
	timed sh -c '"$@" && exec dd if="$0" iflag=nocache count=0 status=none' "$@"
}

timed_writer() {
	start_afresh
	"$@"
	moved written_bytes $BIGFILE_BYTES
	same "the file's size" $BIGFILE_BYTES "$(stat -c %s scratch/file)"
}

io_contest() {
	timed_writer timed "$PASS" run io_load . "${BIGFILE[@]}"
}

# dd_writes BLOCK_SIZE
dd_writes() {
	timed_writer timed_evicting scratch/file dd if=/dev/zero of=scratch/file bs="$1" \
		count=$BIGFILE_BYTES iflag=count_bytes conv=fsync status=none
}

io_dd_1M() {
	dd_writes 1M
}

io_dd_256K() {
	dd_writes 256K
}

io_fio() {
	timed_writer timed_evicting scratch/file \
		fio --name=write --filename=scratch/file --rw=write --bs=1M --size=$BIGFILE_BYTES \
		--ioengine=sync --fallocate=none --refill_buffers --end_fsync=1 --output=/dev/null
}

io_floor() {
	start_afresh
	timed_floor
}

line_io_load() {
	local peers=(io_dd_1M io_dd_256K io_fio)
	start_afresh
	trace_calls run io_load "${BIGFILE[@]}"
	alternate io_contest "${peers[@]}" io_floor
	show_times io_contest "${peers[@]}" io_floor
	ratio wall_s io_contest "$(best wall_s "${peers[@]}")" '<=' 1
	ratio cpu_s io_contest "$(best cpu_s "${peers[@]}")" '<=' 0.9
	near_floor io_contest io_floor
}

check_cold() {
	same "the file's cached bytes" 0 "$(fincore -bnr -o RES kept/file)"
}

read_contest() {
	check_cold
	timed "$PASS" run read_load . "${BIGFILE[@]}"
	moved read_bytes $BIGFILE_BYTES
}

# dd_reads BLOCK_SIZE
dd_reads() {
	check_cold
	timed_evicting kept/file dd if=kept/file of=/dev/null bs="$1" status=none
	moved read_bytes $BIGFILE_BYTES
}

read_dd_1M() {
	dd_reads 1M
}

read_dd_256K() {
	dd_reads 256K
}

read_floor() {
	check_cold
	timed_floor
}

line_read_load() {
	local peers=(read_dd_1M read_dd_256K)
	start_afresh
	"$PASS" prepare read_load . "${BIGFILE[@]}"
	sync -f .
	trace_calls run read_load "${BIGFILE[@]}"
	alternate read_contest "${peers[@]}" read_floor
	show_times read_contest "${peers[@]}" read_floor
	ratio wall_s read_contest "$(best wall_s "${peers[@]}")" '<=' 1
	ratio cpu_s read_contest "$(best cpu_s "${peers[@]}")" '<=' 1
	near_floor read_contest read_floor
}
