#include "harness/sample/probes.h"

#include <fcntl.h>
#include <unistd.h>

#include "harness/plan/space.h"
#include "lib/fs/commit_log.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"

#define BLOCK_BYTES 4096
#define FILE_BYTES (PROBE_SPACE_BYTES / 2)
#define BLOCKS (FILE_BYTES / BLOCK_BYTES)
#define PAUSE_NS (50 * NS_PER_MS)

static char *read_path(const char *directory)
{
	return xprintf("%s/probe-read", directory);
}

int probes_prepare(const char *directory, struct error *err)
{
	AUTO_FREE char *path = read_path(directory);
	AUTO_NOISE struct noise noise = noise_new(PROBE_READ);

	return stream_write_file(path, FILE_BYTES, NULL, &noise, err);
}

static void log_delay(struct probe_log *log)
{
	const int64_t delay_ns = now_ns() - atomic_exchange(&log->waiting_since_ns, 0);

	histogram_add(&log->delays, delay_ns);
	if (delay_ns > log->recent_worst_ns)
		log->recent_worst_ns = delay_ns;
}

int probe_reads(const char *directory, struct probe_log *log, struct error *err)
{
	AUTO_FREE char *path = read_path(directory);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOATIME | O_CLOEXEC);
	const bool direct = fcntl(fd, F_SETFL, O_DIRECT | O_NOATIME) == 0;
	_Alignas(BLOCK_BYTES) char block[BLOCK_BYTES];

	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	for (uint64_t i = 0; fd >= 0; i++) {
		if (!direct)
			posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
		log->waiting_since_ns = now_ns();
		if (pread(fd, block, BLOCK_BYTES, (off_t)(seed_mix(0, i) % BLOCKS * BLOCK_BYTES)) <
		    0)
			break;
		log_delay(log);
		sleep_ns(PAUSE_NS);
	}
	return fail_errno(err, "cannot read %s", path);
}

int probe_fsyncs(const char *directory, struct probe_log *log, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/probe-fsync", directory);
	AUTO_COMMIT_LOG struct commit_log file =
		commit_log_new(BLOCK_BYTES, CALL_FSYNC, PROBE_FSYNC);

	for (uint64_t i = 0;; i++) {
		if (i % BLOCKS == 0) {
			stream_drop(&file.out);
			if (stream_create(&file.out, path, &plain_io, err))
				return -1;
		}
		log->waiting_since_ns = now_ns();
		if (commit_log_write(&file, 1, err))
			return -1;
		log_delay(log);
		sleep_ns(PAUSE_NS);
	}
}

void probe_wakeup(int64_t due_ns, struct probe_log *log)
{
	log->waiting_since_ns = due_ns;
	sleep_until_ns(due_ns);
	log_delay(log);
}

void probe_figures(struct probe_log *log, int64_t end_ns, int64_t figures[PROBE_FIGURES])
{
	const int64_t since_ns = log->waiting_since_ns;

	/* A short unfinished wait is left out, since it would pull the percentiles down. */
	if (since_ns && end_ns - since_ns > log->delays.maximum &&
	    (log->delays.count || end_ns - since_ns > PAUSE_NS))
		histogram_add(&log->delays, end_ns - since_ns);
	figures[PROBE_P50] = histogram_quantile(&log->delays, 0.5);
	figures[PROBE_P99] = histogram_quantile(&log->delays, 0.99);
	figures[PROBE_MAXIMUM] = histogram_quantile(&log->delays, 1);
}
