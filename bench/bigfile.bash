# io_load and read_load, against dd and fio. With sync=pass a load ends by evicting its file, so
# the peers do that too.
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

io_dd() {
	timed_writer timed_evicting scratch/file \
		dd if=/dev/zero of=scratch/file bs=1M count=$((BIGFILE_BYTES >> 20)) conv=fsync status=none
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
	start_afresh
	trace_calls run io_load "${BIGFILE[@]}"
	alternate io_contest io_dd io_fio io_floor
	show_times io_contest io_dd io_fio io_floor
	ratio wall_s io_contest "$(best wall_s io_dd io_fio)" '<=' 1
	ratio cpu_s io_contest "$(best cpu_s io_dd io_fio)" '<=' 0.9
	near_floor io_contest io_floor
}

check_cold() {
	same "the file's cached bytes" 0 $(($(fincore -bn -o RES kept/file)))
}

read_contest() {
	check_cold
	timed "$PASS" run read_load . "${BIGFILE[@]}"
	moved read_bytes $BIGFILE_BYTES
}

read_dd() {
	check_cold
	timed_evicting kept/file dd if=kept/file of=/dev/null bs=1M status=none
	moved read_bytes $BIGFILE_BYTES
}

read_floor() {
	check_cold
	timed_floor
}

line_read_load() {
	start_afresh
	"$PASS" prepare read_load . "${BIGFILE[@]}"
	sync -f .
	trace_calls run read_load "${BIGFILE[@]}"
	alternate read_contest read_dd read_floor
	show_times read_contest read_dd read_floor
	ratio wall_s read_contest read_dd '<=' 1
	ratio cpu_s read_contest read_dd '<=' 1
	near_floor read_contest read_floor
}
