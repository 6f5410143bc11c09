#include "harness/proc/lock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/proc/signals.h"
#include "harness/proc/supervisor.h"
#include "harness/sys/proctree.h"
#include "lib/util/clock.h"
#include "lib/util/digest.h"
#include "lib/util/random.h"
#include "lib/util/units.h"

/* Unlike /, this directory is never on a network, and it is the same in a chroot. */
#define LOCKED_DIRECTORY "/sys"
#define RANGE_BYTES (INT64_C(1) << 31)
#define PATIENCE_NS (300 * NS_PER_S)
#define POLL_NS (20 * NS_PER_MS)

enum lock_kind {
	LOCK_OF_TURNS,
	LOCK_OF_SETTING,
};

static int set_byte(const struct lock *lock, int64_t at, short type)
{
	return fcntl(lock->fd, F_OFD_SETLK,
		     &(struct flock){ .l_type = type, .l_start = at, .l_len = 1 });
}

/* Returns some byte from `from` up to `end` that another run holds; or 0. */
static int64_t held_byte(const struct lock *lock, int64_t from, int64_t end)
{
	struct flock found = { .l_type = F_WRLCK, .l_start = from, .l_len = end - from };

	if (fcntl(lock->fd, F_OFD_GETLK, &found) || found.l_type == F_UNLCK)
		return 0;
	/* A run never holds more than two bytes in a row. */
	return found.l_len == 1 || found.l_len == 2 ? found.l_start + found.l_len - 1 : 0;
}

/* A nested run is known by its ancestors, since sudo and env -i would drop a variable. */
static bool is_nested(void)
{
	struct process_stat stat = { .parent = getppid() };

	for (pid_t pid = stat.parent; pid > 1 && proctree_stat(pid, &stat); pid = stat.parent)
		if (proctree_is_named(pid, SUPERVISOR_NAME))
			return true;
	return false;
}

static int open_range(struct lock *lock, enum lock_kind kind, const char *name, struct error *err)
{
	const char *wait = getenv(LOCK_WAIT_VARIABLE);
	const uint64_t digest = seed_mix(digest_bytes(DIGEST_START, name, strlen(name)), kind);

	*lock = (struct lock){
		.fd = open(LOCKED_DIRECTORY, O_RDONLY | O_CLOEXEC),
		.start = (int64_t)(digest % RANGE_BYTES + 1) * RANGE_BYTES,
		.patience_ns = PATIENCE_NS,
		.nested = is_nested(),
	};
	if (wait && parse_duration(wait, &lock->patience_ns, err))
		return fail_within(err, LOCK_WAIT_VARIABLE);
	if (set_byte(lock, lock->start, F_UNLCK))
		notice("warning: cannot lock " LOCKED_DIRECTORY ", so other runs go unnoticed");
	return 0;
}

int lock_open(struct lock *lock, struct error *err)
{
	return open_range(lock, LOCK_OF_TURNS, getenv(LOCK_VARIABLE) ?: "", err);
}

static bool is_first(const struct lock *lock)
{
	const int64_t range = lock->shared ? RANGE_BYTES : 0;

	return lock->ticket <= lock->start + 1 ||
	       !held_byte(lock, range + lock->start + 1, range + lock->ticket);
}

/* The byte in the next range comes first, so whoever sees the ticket sees that too. */
static void set_ticket(const struct lock *lock, short type)
{
	if (!lock->shared || type == F_UNLCK)
		set_byte(lock, RANGE_BYTES + lock->ticket, type);
	set_byte(lock, lock->ticket, type);
}

/* A ticket counts once it is held and nobody is seen at it or behind it, so no two are equal. */
static void join_queue(struct lock *lock)
{
	const int64_t end = lock->start + RANGE_BYTES;

	for (;;) {
		if (lock->ticket)
			set_ticket(lock, F_UNLCK);
		lock->ticket = lock->start + 1;
		for (int64_t held; (held = held_byte(lock, lock->ticket, end));)
			lock->ticket = held + 1;
		set_ticket(lock, F_RDLCK);
		if (!held_byte(lock, lock->ticket, end))
			return;
		sleep_ns((int64_t)(seed_unpredictable() % NS_PER_MS));
	}
}

bool lock_request(struct lock *lock)
{
	if (lock->nested || (lock->gave_up && !is_first(lock)))
		return true;
	set_byte(lock, lock->start, F_UNLCK);
	lock->gave_up = false;
	join_queue(lock);
	return is_first(lock);
}

int64_t lock_patience_ns(const struct lock *lock, int64_t run_end_ns)
{
	return min_i64(lock->patience_ns, max_i64(0, (run_end_ns - now_ns()) / 2));
}

int lock_await(struct lock *lock, int64_t run_end_ns, struct error *err)
{
	const int64_t deadline_ns = now_ns() + lock_patience_ns(lock, run_end_ns);

	while (!is_first(lock)) {
		if (now_ns() >= deadline_ns) {
			lock->gave_up = true;
			set_byte(lock, lock->start, F_RDLCK);
			break;
		}
		if (signals_wait(NULL, 0, now_ns() + POLL_NS, err))
			return -1;
	}
	return 0;
}

bool lock_is_crowded(const struct lock *lock)
{
	return held_byte(lock, lock->start, lock->start + (lock->nested ? RANGE_BYTES : 1)) ||
	       !is_first(lock);
}

bool lock_is_wanted(const struct lock *lock)
{
	return !lock->nested &&
	       held_byte(lock, RANGE_BYTES + lock->ticket + 1, lock->start + 2 * RANGE_BYTES);
}

int lock_setting(struct lock *lock, const char *path, int64_t run_end_ns, struct error *err)
{
	static bool has_waited;

	if (open_range(lock, LOCK_OF_SETTING, path, err))
		return -1;
	join_queue(lock);
	if (is_first(lock))
		return 0;
	if (lock->nested)
		return fail(err,
			    "another run of contest has changed %s, and this one cannot wait, "
			    "since a run started it",
			    path);
	if (!has_waited)
		notice("waiting for another run, which has changed %s", path);
	has_waited = true;
	if (lock_await(lock, run_end_ns, err))
		return -1;
	if (lock->gave_up)
		return fail(err,
			    "another run of contest has changed %s; let it end, or wait longer "
			    "with " LOCK_WAIT_VARIABLE,
			    path);
	return 0;
}

void lock_close(struct lock *lock)
{
	close_at(&lock->fd);
}
