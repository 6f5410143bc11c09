#include "harness/guest/agent.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "harness/disk/queue.h"
#include "harness/guest/channel.h"
#include "harness/guest/init.h"
#include "harness/guest/virtual_time.h"
#include "harness/plan/handover.h"
#include "harness/proc/signals.h"
#include "harness/sample/local_executor.h"
#include "harness/sample/tuning.h"
#include "harness/sys/mounts.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define CHECKS_PER_SILENCE 6
#define WAKE_EVERY_NS (250 * NS_PER_MS)

struct watchdog {
	char *disk_counters;
	char *suspects; /* those in uninterruptible sleep, each with how often it has run */
	int64_t since_ns;
};

/* Shared by the process that serves the host and the one that sends the heartbeats. */
struct vitals {
	_Atomic bool busy;
	_Atomic int64_t silence_ns; /* after which the host gives the guest up */
	_Atomic int64_t beat_ns; /* how often it must tell the host, by its own clock */
	_Atomic bool may_stall; /* a virtual clock cannot */
	_Atomic int64_t stall_ns; /* the sum of the long delays in waking */
};

struct agent {
	struct channel channel;
	struct vitals *vitals;
	struct plan plan;
	struct local_executor executor;
};

static json_t *next_message(struct agent *agent, struct error *err)
{
	struct channel *channel = &agent->channel;
	json_t *message;

	agent->vitals->busy = false;
	while (channel_take(channel, &message, err) == 0 && !message) {
		const bool piece_ended =
			channel->length && channel->length % CHANNEL_PIECE_BYTES == 0;

		if (piece_ended && channel_send(channel, NULL, QUESTION_END, err))
			break;
		if (!channel_fill(channel)) {
			error_set(err, "the host has gone");
			break;
		}
	}
	agent->vitals->busy = true;
	return message;
}

/* The entries are kept for the life of the guest, as putenv() needs. */
static void take_environment(const json_t *message)
{
	static struct strv entries;

	get_texts(message, "environment", &entries);
	for (size_t i = 0; i < entries.count; i++)
		putenv(entries.items[i]);
	setenv("TMPDIR", "/tmp", 1);
}

static int load_drivers(const struct plan *plan, struct error *err)
{
	init_load_module("virtio_blk");
	for (size_t i = 0; i < plan->target_count; i++) {
		const struct target_spec *spec = &plan->targets[i];
		AUTO_FREE char *alias = xprintf("fs-%s", spec->type);

		if (!mounts_driver_loaded(spec->type))
			init_load_module(alias);
		if (!mounts_driver_loaded(spec->type))
			return fail(err, "its kernel has no %s driver, built in or as a module",
				    spec->type);
		if (*spec->path && !file_exists("%s", spec->path))
			return fail(err,
				    "it sees no disk %s; its kernel needs VIRTIO_BLK or "
				    "BLK_DEV_UBD",
				    spec->path);
	}
	return 0;
}

/* If the line has failed, the answer to the step will find that too. */
static void send_and_wait(struct agent *agent, const json_t *message)
{
	if (channel_send(&agent->channel, message, QUESTION_END, IGNORED_ERROR) == 0)
		json_decref(next_message(agent, IGNORED_ERROR));
}

static void send_moment(void *arg, enum moment moment)
{
	struct agent *agent = arg;
	json_auto_t *message =
		must(json_pack("{si sI sI}", "moment", moment, "stall_ns",
			       (json_int_t)agent->vitals->stall_ns, "at_ns", (json_int_t)now_ns()));

	send_and_wait(agent, message);
}

static void ask_for_disk_action(void *arg, size_t target, enum disk_action action)
{
	json_auto_t *message =
		must(json_pack("{si si}", "disk_action", action, "target", (int)target));

	send_and_wait(arg, message);
}

static void send_detail(void *arg, const char *text)
{
	const struct agent *agent = arg;
	json_auto_t *message = must(json_object());

	put_text(message, "detail", text);
	channel_send(&agent->channel, message, '\n', IGNORED_ERROR);
}

static int open_executor(struct agent *agent, const json_t *message, json_t *answer,
			 struct error *err)
{
	const struct observer host = { send_moment, send_detail, ask_for_disk_action, agent };
	AUTO_STRV struct strv solid = { 0 };
	struct kernel kernel;

	agent->vitals->silence_ns = get_counter(message, "silence_ns");
	agent->vitals->beat_ns = get_counter(message, "beat_ns");
	take_environment(message);
	if (handover_read(&agent->plan, message, err) || load_drivers(&agent->plan, err) ||
	    local_executor_open(&agent->executor, &agent->plan, NULL, &host, err))
		return -1;
	agent->plan.steal_hidden = get_flag(message, "steal_hidden");
	/* The host sees to --max-time, which goes by its clock. */
	task_set_limits(agent->plan.settings.timeout_ns, NO_DEADLINE);
	get_texts(message, "solid_disks", &solid);
	for (size_t i = 0; i < solid.count; i++)
		if (queue_set_solid(solid.items[i], err))
			return -1;
	if (get_flag(message, "find_sched_clock"))
		put_counter(answer, "sched_clock", sched_clock_find());
	agent->vitals->may_stall = !plan_is_virtual(&agent->plan);
	if (plan_is_virtual(&agent->plan))
		virtual_time_try(answer);
	if (tuning_try(&agent->executor, err))
		put_text(answer, "refusal", err->text);
	kernel = local_executor_describe(&agent->executor);
	schema_write(&kernel_schema, &kernel, put_object(answer, "kernel"));
	return 0;
}

static int take_step(struct agent *agent, const json_t *message, json_t *answer, struct error *err)
{
	struct step step;
	struct sample sample;
	int result;

	schema_read(&step_schema, message, &step);
	sample = local_executor_blank_sample(&agent->plan, &step);
	result = local_executor_step(&agent->executor, &step, &sample, err);
	/* The host keeps the log, since this guest may be lost before the target's next sample. */
	put_texts(answer, "trouble", &agent->executor.targets[step.target].trouble);
	strv_free(&agent->executor.targets[step.target].trouble);
	if (sample_is_taken(&sample))
		json_object_set_new(answer, "sample", sample_to_json(&sample, ""));
	sample_free(&sample);
	return result;
}

/* The first message is the plan. The host ends the guest; this returns only on failure. */
static int serve(struct agent *agent, struct error *err)
{
	json_auto_t *greeting = must(json_pack("{sb}", "booted", true));

	if (signals_catch(err) || channel_send(&agent->channel, greeting, QUESTION_END, err))
		return -1;
	for (bool first = true;; first = false) {
		json_auto_t *message = next_message(agent, err);
		json_auto_t *answer = must(json_object());

		if (!message)
			return -1;
		if ((first ? open_executor : take_step)(agent, message, answer, err))
			put_text(answer, "error", err->text);
		if (channel_send(&agent->channel, answer, QUESTION_END, err))
			return -1;
	}
}

static char *blocked_under(pid_t root)
{
	AUTO_PIDS struct pids all = { 0 };
	AUTO_STRV struct strv blocked = { 0 };

	*ARRAY_PUSH(all.items, all.count) = root;
	for (size_t i = 0; i < all.count; i++) {
		AUTO_FREE char *status = file_text("/proc/%d/status", all.items[i]);

		if (status && strstr(status, "\nState:\tD"))
			strv_addf(&blocked, "%d:%d", all.items[i],
				  (int)keyed_number(status, "voluntary_ctxt_switches"));
		proctree_children(all.items[i], &all);
	}
	return strv_join(&blocked, " ");
}

/* The disks' byte counts. Their busy times would keep growing while a request is stuck. */
static char *disk_counters(void)
{
	AUTO_STRV struct strv disks = { 0 };
	AUTO_STRV struct strv counts = { 0 };

	directory_names("/sys/block", &disks);
	for (size_t i = 0; i < disks.count; i++) {
		AUTO_FREE char *text = file_text("/sys/block/%s/stat", disks.items[i]);
		const struct device_counters now = blockdev_parse_counters(text ? text : "");

		strv_addf(&counts, "%" PRId64 ":%" PRId64, now.read_bytes, now.written_bytes);
	}
	return strv_join(&counts, " ");
}

/* Replaces *last, and says whether `now` is the same. */
static bool is_unchanged(char **last, char *now)
{
	const bool same = *last && text_is(*last, now);

	text_replace(last, now);
	return same;
}

/* Fails once `root` or a descendant has slept uninterruptibly for that long with the disks idle. */
static int watchdog_check(struct watchdog *dog, pid_t root, int64_t patience_ns, struct error *err)
{
	/* The processes are looked at only while the disks are idle, to keep this light. */
	if (!is_unchanged(&dog->disk_counters, disk_counters()) ||
	    !is_unchanged(&dog->suspects, blocked_under(root)) || !*dog->suspects)
		dog->since_ns = now_ns();
	if (now_ns() - dog->since_ns < patience_ns)
		return 0;
	file_poke("/proc/sysrq-trigger", "w", IGNORED_ERROR);
	return fail(err, "the kernel hangs: a task was blocked for more than %s with no disk I/O",
		    duration_about(patience_ns).text);
}

/* How long this process has waited for the CPU in all; 0 if the kernel does not count that. */
static int64_t run_delay_ns(int schedstat_fd)
{
	char text[128] = "";

	return pread(schedstat_fd, text, sizeof(text) - 1, 0) > 0 && strchr(text, ' ') ?
		       strtoll(strchr(text, ' '), NULL, 10) :
		       0;
}

/*
 * Sleeps, and returns how late the timer was if that is long: the whole guest has then stalled.
 * Waiting for the CPU afterwards is the kernel's own behaviour, and so does not count.
 */
static int64_t oversleep_ns(int schedstat_fd)
{
	const int64_t delay_ns = run_delay_ns(schedstat_fd);
	const int64_t due_ns = now_ns() + WAKE_EVERY_NS;
	int64_t late_ns;

	sleep_ns(WAKE_EVERY_NS);
	late_ns = now_ns() - due_ns;
	late_ns -= run_delay_ns(schedstat_fd) - delay_ns;
	return late_ns > WAKE_EVERY_NS ? late_ns : 0;
}

/*
 * Sends heartbeats until `server` has ended, or it or a descendant is stuck. An idle guest is
 * silent, because the host then reads only the guest that is working.
 */
static int heartbeat_run(struct vitals *vitals, const struct channel *channel, pid_t server,
			 struct error *err)
{
	static struct watchdog dog;
	AUTO_CLOSE int schedstat_fd = open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
	int64_t beaten_ns = 0;
	int64_t checked_ns = 0;
	int status;

	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
	while (waitpid(server, &status, WNOHANG) == 0) {
		const int64_t beat_ns = vitals->beat_ns;

		if (beat_ns && !vitals->may_stall)
			sleep_ns(beat_ns);
		else
			vitals->stall_ns += oversleep_ns(schedstat_fd);
		if (!vitals->busy || !beat_ns || now_ns() - beaten_ns < beat_ns)
			continue;
		beaten_ns = now_ns();
		if (channel_send(channel, NULL, '\n', err))
			return -1;
		if (now_ns() - checked_ns < vitals->silence_ns / CHECKS_PER_SILENCE)
			continue;
		checked_ns = now_ns();
		if (watchdog_check(&dog, server, 2 * vitals->silence_ns, err))
			return -1;
	}
	return program_check_status("contest", status, err);
}

static int run_agent(char **argv, struct error *err)
{
	struct agent agent = { .channel.fd = init_system(argv, err) };
	pid_t server;

	if (agent.channel.fd < 0)
		return -1;
	agent.vitals = xshared(sizeof(*agent.vitals));
	server = fork();
	if (server < 0)
		return fail_errno(err, "cannot start a process");
	/* Under memory pressure, the code that reads the clock must not be paged out. */
	mlockall(MCL_CURRENT | MCL_ONFAULT);
	return server ? heartbeat_run(agent.vitals, &agent.channel, server, err) :
			serve(&agent, err);
}

int agent_main(char **argv)
{
	struct error err;

	if (run_agent(argv, &err))
		error_print(&err);
	tcdrain(STDERR_FILENO);
	/* To exit would be a panic, whose backtrace would push the cause off the console. */
	if (getpid() == 1)
		reboot(RB_POWER_OFF);
	return 1;
}
