#include "harness/guest/guest.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness/engine/kconfig.h"
#include "harness/guest/boot_files.h"
#include "harness/guest/virtual_time.h"
#include "harness/proc/janitor.h"
#include "harness/proc/signals.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

/* Where KVM does not work, it hangs before the kernel has printed anything. */
#define FIRST_OUTPUT_NS (5 * NS_PER_S)
#define BOOT_NS (30 * NS_PER_S)
#define SILENCE_NS (30 * NS_PER_S)
/* This environment variable may hold a duration that replaces SILENCE_NS. */
#define WATCHDOG_VARIABLE "CONTEST_WATCHDOG"
#define EMULATION_SLOWDOWN 4
#define LOOK_AT_DISKS_NS (500 * NS_PER_MS)
#define LAST_WORDS_NS (300 * NS_PER_MS)

static int64_t patience_ns(const struct guest *guest, int64_t ns)
{
	return guest->machine.acceleration == ACCELERATION_TCG ? EMULATION_SLOWDOWN * ns : ns;
}

int guest_check_kvm(struct error *err)
{
	AUTO_CLOSE int fd = open("/dev/kvm", O_RDWR | O_CLOEXEC);

	return fd < 0 ? fail_errno(err, "cannot open /dev/kvm") : 0;
}

static int make_boot_files(const void *arg, struct shared *shared)
{
	const struct guest *guest = arg;

	return boot_files_make(guest->boot_files, guest->machine.kernel, &shared->error);
}

static int run_engine(const void *arg, struct shared *shared)
{
	const struct guest_launch *launch = arg;

	return launch->machine->kernel->engine->exec(launch, &shared->error);
}

static int launch(struct guest *guest, struct error *err)
{
	AUTO_FREE int *fds = xcalloc(guest->machine.disk_count + 2, sizeof(*fds));
	struct guest_launch details = { &guest->machine, guest->boot_files, .clock_fd = -1 };
	struct work work = { .function = run_engine, .arg = &details, .fds = fds, .server = true };
	int ends[2];
	int result = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(err, "cannot make a socket");
	guest->channel.fd = ends[0];
	details.port_fd = fds[work.fd_count++] = ends[1];
	for (size_t i = 0; i < guest->machine.disk_count; i++)
		if (guest->machine.disks[i].fd >= 0)
			fds[work.fd_count++] = guest->machine.disks[i].fd;
	if (guest->machine.kernel->engine->has_clock) {
		guest->clock = virtual_time_open(guest->machine.virtual_speed, ends[1],
						 &details.clock_fd, err);
		fds[work.fd_count++] = details.clock_fd;
		result = guest->clock ? 0 : -1;
	}
	if (result == 0)
		result = task_spawn(&guest->task, "its engine", &work, err);
	close(ends[1]);
	close_at(&details.clock_fd);
	guest->heard_ns = now_ns();
	task_release(&guest->task);
	return result;
}

static bool has_said(const struct guest *guest, const char *words)
{
	AUTO_FREE char *line = logtail_find(&guest->task.shared->log, words);

	return line;
}

static int ended(struct guest *guest, struct error *err)
{
	AUTO_FREE char *panic = NULL;

	if (task_wait(&guest->task, now_ns() + LAST_WORDS_NS, err))
		return -1;
	if (guest->task.shared->error.text[0])
		return task_outcome(&guest->task, err);
	/* In virtual time the engine cannot start again, as it does in real time. */
	if (has_said(guest, "sysrq: Resetting") || has_said(guest, "reboot: Restarting"))
		return fail(err, "it rebooted");
	panic = logtail_find(&guest->task.shared->log, "Kernel panic");
	return fail(err, "it stopped%s%s", panic ? ": " : " unexpectedly", panic ? panic : "");
}

int guest_await_any(struct guest *const *guests, size_t count, struct error *err)
{
	AUTO_FREE struct pollfd *fds = xcalloc(2 * count, sizeof(*fds));

	for (size_t i = 0; i < count; i++) {
		fds[2 * i] = (struct pollfd){ .fd = guests[i]->channel.fd, .events = POLLIN };
		fds[2 * i + 1] =
			(struct pollfd){ .fd = guests[i]->task.control_fd, .events = POLLIN };
	}
	return signals_wait(fds, 2 * count, now_ns() + LOOK_AT_DISKS_NS, err);
}

/* Reads what the guest has sent, if anything. A heartbeat too shows that it is alive. */
static int read_bytes(struct guest *guest, int64_t silence_ns, struct error *err)
{
	struct pollfd fds[] = {
		{ .fd = guest->channel.fd, .events = POLLIN },
		{ .fd = guest->task.control_fd, .events = POLLIN },
	};

	/* A guest would wait for ever for a disk whose server has died. */
	for (size_t i = 0; i < guest->machine.disk_count; i++)
		if (disk_check_alive(&guest->machine.disks[i], err))
			return -1;
	poll(fds, COUNT_OF(fds), 0);
	if (fds[0].revents && channel_fill(&guest->channel))
		guest->heard_ns = now_ns();
	else if (fds[0].revents || fds[1].revents)
		return ended(guest, err);
	if (now_ns() - guest->heard_ns >= silence_ns)
		return fail(err, "it hangs: there was no sign of life for %s",
			    duration_about(silence_ns).text);
	return 0;
}

static int await_bytes(struct guest *guest, int64_t silence_ns, struct error *err)
{
	for (const int64_t before_ns = guest->heard_ns; guest->heard_ns == before_ns;)
		if (guest_await_any(&guest, 1, err) || read_bytes(guest, silence_ns, err))
			return -1;
	return 0;
}

json_t *guest_receive(struct guest *guest, int64_t silence_ns, struct error *err)
{
	json_t *message;

	while (channel_take(&guest->channel, &message, err) == 0 && !message)
		if (await_bytes(guest, silence_ns, err))
			break;
	return message;
}

int guest_poll(struct guest *guest, json_t **message, struct error *err)
{
	if (channel_take(&guest->channel, message, err) ||
	    (!*message && read_bytes(guest, guest->silence_ns, err)))
		return -1;
	return *message ? 0 : channel_take(&guest->channel, message, err);
}

int guest_send(struct guest *guest, const json_t *message, struct error *err)
{
	AUTO_FREE char *line = channel_line(message, '\n');
	const char *rest = line;

	guest->heard_ns = now_ns();
	for (; strlen(rest) > CHANNEL_PIECE_BYTES; rest += CHANNEL_PIECE_BYTES)
		if (channel_write(&guest->channel, rest, CHANNEL_PIECE_BYTES, err) ||
		    await_bytes(guest, guest->silence_ns, err))
			return -1;
	return channel_write(&guest->channel, rest, strlen(rest), err);
}

static int await_first_output(struct guest *guest, struct error *err)
{
	const int64_t deadline = now_ns() + FIRST_OUTPUT_NS;

	/* The kernel's first line may have scrolled by already. */
	while (!has_said(guest, "Linux version") &&
	       guest->task.shared->log.written <= LOGTAIL_BYTES) {
		if (guest->task.ended)
			return fail(err, "QEMU could not use it");
		if (now_ns() >= deadline)
			return fail(err, "the kernel printed nothing under it within %s",
				    duration_about(FIRST_OUTPUT_NS).text);
		if (task_wait(&guest->task, now_ns() + 50 * NS_PER_MS, err))
			return -1;
	}
	return 0;
}

static int start(struct guest *guest, struct error *err)
{
	const bool kvm = guest->machine.acceleration == ACCELERATION_KVM;
	json_auto_t *greeting = NULL;

	guest->silence_ns = patience_ns(guest, SILENCE_NS);
	if (getenv(WATCHDOG_VARIABLE) &&
	    parse_duration(getenv(WATCHDOG_VARIABLE), &guest->silence_ns, err))
		return fail_within(err, WATCHDOG_VARIABLE);
	if ((kvm && guest_check_kvm(err)) || launch(guest, err) ||
	    (kvm && await_first_output(guest, err)))
		return -1;
	greeting = guest_receive(guest, patience_ns(guest, BOOT_NS), err);
	return greeting ? 0 : -1;
}

int guest_fail(struct guest *guest, struct error *err)
{
	if (signals_interrupted())
		return -1;
	task_stop(&guest->task, IGNORED_ERROR);
	if (guest->task.log)
		error_append(err, "; its console ends:\n%s", guest->task.log);
	return -1;
}

int guest_boot(struct guest *guest, const struct guest_machine *machine,
	       const struct janitor *janitor, struct error *err)
{
	const struct work boot_files = { .function = make_boot_files, .arg = guest };
	int result;

	*guest = NO_GUEST;
	guest->machine = *machine;
	guest->boot_files = scratch_make_temporary(janitor, err);
	if (!guest->boot_files || task_run("gathering its files", &boot_files, err))
		return -1;
	result = start(guest, err);
	if (result && machine->acceleration == ACCELERATION_KVM && !signals_interrupted()) {
		guest->why_emulated = text_intern(err->text);
		guest->machine.acceleration = ACCELERATION_TCG;
		task_free(&guest->task);
		channel_close(&guest->channel);
		result = start(guest, err);
	}
	if (result && !signals_interrupted())
		kconfig_explain_boot(machine->kernel, err);
	return result ? guest_fail(guest, err) : 0;
}

int guest_stop(struct guest *guest, struct error *err)
{
	int result = task_stop(&guest->task, err);

	task_free(&guest->task);
	channel_close(&guest->channel);
	if (guest->boot_files && scratch_remove(guest->boot_files, FIRST_ERROR(result, err)))
		result = -1;
	if (guest->clock)
		munmap(guest->clock, sizeof(*guest->clock));
	free(guest->boot_files);
	*guest = NO_GUEST;
	return result;
}
