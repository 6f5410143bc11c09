#include "harness/guest/agent.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

#include "harness/disk/queue.h"
#include "harness/guest/heartbeat.h"
#include "harness/guest/init.h"
#include "harness/guest/virtual_time.h"
#include "harness/plan/handover.h"
#include "harness/proc/signals.h"
#include "harness/sample/local_executor.h"
#include "harness/sample/tuning.h"
#include "harness/sys/mounts.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"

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
static void tell_and_wait(struct agent *agent, const json_t *message)
{
	struct error ignored;

	if (channel_send(&agent->channel, message, QUESTION_END, &ignored) == 0)
		json_decref(next_message(agent, &ignored));
}

static void tell_moment(void *arg, enum moment moment)
{
	struct agent *agent = arg;
	json_auto_t *message = must(json_object());

	put_counter(message, "moment", moment);
	put_counter(message, "stall_ns", agent->vitals->stall_ns);
	put_counter(message, "at_ns", now_ns());
	tell_and_wait(agent, message);
}

static void ask_for_disk_action(void *arg, size_t target, enum disk_action action)
{
	json_auto_t *message = must(json_object());

	put_counter(message, "disk_action", action);
	put_counter(message, "target", (int64_t)target);
	tell_and_wait(arg, message);
}

static void tell_detail(void *arg, const char *text)
{
	const struct agent *agent = arg;
	json_auto_t *message = must(json_object());
	struct error ignored;

	put_text(message, "detail", text);
	channel_send(&agent->channel, message, '\n', &ignored);
}

static int open_executor(struct agent *agent, const json_t *message, json_t *answer,
			 struct error *err)
{
	const struct observer host = { tell_moment, tell_detail, ask_for_disk_action, agent };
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
	put_texts(answer, "trouble", &agent->executor.trouble.lines[step.target]);
	strv_free(&agent->executor.trouble.lines[step.target]);
	if (sample_is_taken(&sample))
		json_object_set_new(answer, "sample", sample_to_json(&sample, ""));
	sample_free(&sample);
	return result;
}

/* The first message is the plan. The host ends the guest; this returns only on failure. */
static int serve(struct agent *agent, struct error *err)
{
	json_auto_t *greeting = must(json_object());
	json_auto_t *plan = NULL;

	put_flag(greeting, "booted", true);
	if (signals_catch(err) || channel_send(&agent->channel, greeting, QUESTION_END, err))
		return -1;
	for (;;) {
		json_auto_t *message = next_message(agent, err);
		json_auto_t *answer = must(json_object());

		if (!message)
			return -1;
		if ((plan ? take_step : open_executor)(agent, message, answer, err))
			put_text(answer, "error", err->text);
		if (!plan)
			plan = json_incref(message);
		if (channel_send(&agent->channel, answer, QUESTION_END, err))
			return -1;
	}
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
	/* Under memory pressure, the code that reads the clock must not have to be paged back in.
	 */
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
