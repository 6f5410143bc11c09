#include "harness/sample/running_loads.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "harness/sys/memory.h"
#include "lib/util/random.h"
#include "lib/util/text.h"

#define LONGEST_START_NS (60 * NS_PER_S)
#define LONGEST_ACCOUNT_NS (30 * NS_PER_S)
#define FLAG_POLL_NS (10 * NS_PER_MS)
#define POLL_NS (300 * NS_PER_MS)
#define OPAQUE_POLL_NS (500 * NS_PER_MS)
/* A load that has made so many passes without reaching its device never will. */
#define PASSES_IN_CACHE 2
#define PACES_BYTES (MOST_LOADS_AT_ONCE * sizeof(struct pace))

static const struct load_progress *progress_of(const struct running_worker *worker)
{
	return &worker->task.shared->progress;
}

static int load_work(const void *arg, struct shared *shared)
{
	const struct running_worker *worker = arg;
	const struct owned_workspace *load = &worker->of->workspace;
	struct workspace space = load->space;

	space.progress = &shared->progress;
	space.progress->pace = worker->pace;
	space.marks_fd = worker->marks_fd;
	load_progress_start(space.progress);
	for (uint64_t pass = 0;; pass++) {
		space.data_seed = seed_mix(load->space.data_seed, pass);
		if (load->work->run(&space, &shared->error))
			return -1;
		load_progress_end_pass(space.progress);
	}
}

static const char *name_of(const struct sample_run *run, const struct load_worker *worker)
{
	const char *load = run->loads.count > 1 ? worker->setup->load->work.name : "the load";

	if (setup_workers(worker->setup) == 1)
		return load;
	return intern_printf("worker %u of %s", worker->number + 1, load);
}

static struct pace *pace_of(struct running_loads *loads, const struct load_worker *worker)
{
	const struct param_value *rate = &worker->setup->controls[CONTROL_RATE];
	struct pace *pace = &loads->paces[worker->part];

	if (!rate->text)
		return NULL;
	pace->unit = worker->setup->load->rate_unit;
	pace->per_s = rate->integer;
	pace->workers = setup_workers(worker->setup);
	return pace;
}

int running_loads_open(struct running_loads *loads, const struct sample_run *run, struct error *err)
{
	*loads = (struct running_loads){
		.run = run,
		.workers = xcalloc(run->worker_count, sizeof(*loads->workers)),
		.paces = xshared(PACES_BYTES),
	};
	blockdev_of_filesystem(run->load_target->target.counted, &loads->devices);
	while (loads->count < run->worker_count) {
		const struct load_worker *of = &run->workers[loads->count];
		struct running_worker *worker = &loads->workers[loads->count++];

		*worker = (struct running_worker){
			.of = of,
			.name = name_of(run, of),
			.task = NO_TASK,
			.work = { .function = load_work,
				  .arg = worker,
				  .hidden = &of->workspace.hidden },
			.pace = pace_of(loads, of),
			.marks_fd = -1,
		};
		if (!of->setup->load->gives_account)
			continue;
		worker->marks_fd = eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC);
		if (worker->marks_fd < 0)
			return fail_errno(err, "cannot start %s", worker->name);
		worker->work.fds = &worker->marks_fd;
		worker->work.fd_count = 1;
	}
	return 0;
}

void running_loads_free(struct running_loads *loads)
{
	for (size_t i = 0; i < loads->count; i++) {
		task_free(&loads->workers[i].task);
		close_at(&loads->workers[i].marks_fd);
	}
	munmap(loads->paces, PACES_BYTES);
	strv_free(&loads->devices);
	free(loads->workers);
}

int running_loads_wait(struct running_loads *loads, struct task *job, int64_t deadline_ns,
		       struct error *err)
{
	AUTO_FREE struct task **tasks = xcalloc(loads->count + 1, sizeof(struct task *));

	for (size_t i = 0; i < loads->count; i++)
		tasks[i] = &loads->workers[i].task;
	tasks[loads->count] = job;
	return task_wait_any(tasks, loads->count + (job != NULL), deadline_ns, err);
}

/* A load never ends by itself, so its end is a failure whatever its status. */
static int check_alive(struct running_loads *loads, struct error *err)
{
	for (size_t i = 0; i < loads->count; i++) {
		const struct task *task = &loads->workers[i].task;

		if (!task->ended)
			continue;
		loads->failed = task;
		return task_outcome(task, err) ? -1 : fail(err, "%s stopped", task->name);
	}
	return 0;
}

int running_loads_check(struct running_loads *loads, struct error *err)
{
	for (size_t i = 0; i < loads->count; i++)
		if (loads->workers[i].task.shared->paused)
			return fail(err, "%s was suspended during the sample",
				    loads->workers[i].name);
	return check_alive(loads, err);
}

static int let_run(struct running_loads *loads, int64_t until_ns, struct error *err)
{
	return running_loads_wait(loads, NULL, until_ns, err) ? -1 : check_alive(loads, err);
}

static int await_flag(struct running_loads *loads, const _Atomic bool *flag, int64_t deadline_ns,
		      struct error *err)
{
	while (!*flag && now_ns() < deadline_ns)
		if (let_run(loads, now_ns() + FLAG_POLL_NS, err))
			return -1;
	return 0;
}

static bool shows_position(const struct load *load)
{
	return !load->opaque && !load->gives_account;
}

/* Whether one load is under way, and its bytes show on its device if they ever will. */
static bool is_under_way(const struct running_loads *loads, size_t part,
			 const struct device_counters *device)
{
	const struct load *load = loads->run->loads.items[part]->load;
	const struct load_progress_reading start = { 0 };
	const bool reads = load->device_use == DEVICE_READ;
	const int64_t moved =
		reads ? counter_change(loads->device.read_bytes, device->read_bytes) :
			counter_change(loads->device.written_bytes, device->written_bytes);
	int64_t claimed = 0;
	double passes = 0;

	for (size_t i = 0; i < loads->count; i++) {
		const struct load_progress_reading own =
			load_progress_read(progress_of(&loads->workers[i]));

		if (loads->workers[i].of->part != part)
			continue;
		claimed += reads ? own.read_bytes : own.written_bytes;
		passes = fmax(passes, load_progress_passes(&start, &own));
	}
	if (!load->work.run || !shows_position(load) || passes >= PASSES_IN_CACHE)
		return true;
	if (load->device_use == DEVICE_UNCHECKED || moved == UNKNOWN)
		return passes > 0;
	return claimed > 0 && (double)moved >= LEAST_SHARE_ON_DEVICE * (double)claimed;
}

int64_t running_loads_backlog_bytes(const struct running_loads *loads,
				    const struct device_counters *device)
{
	int64_t bytes = loads->device.written_bytes - device->written_bytes;

	for (size_t i = 0; i < loads->count; i++) {
		const struct running_worker *worker = &loads->workers[i];

		bytes += shows_position(worker->of->setup->load) &&
					 !worker->of->setup->load->uncounted ?
				 load_progress_read(progress_of(worker)).written_bytes :
				 max_i64(task_usage(&worker->task).io.dirtied, 0);
	}
	return bytes;
}

/*
 * Loads are steady when each is under way, and they do not fill the cache so fast that it could
 * reach the dirty limit within the longest head start. Their backlog also grows by what they
 * discard unwritten, and dirty memory by the writes of others, so both must grow to count.
 */
static int await_steady(struct running_loads *loads, int64_t deadline_ns, struct error *err)
{
	const int64_t slack = memory_dirty_limit_bytes() / (LONGEST_START_NS / POLL_NS);
	int64_t wait_ns = loads->run->load_kind->opaque ? OPAQUE_POLL_NS : POLL_NS;
	struct device_counters device = blockdev_sum(&loads->devices);
	bool steady = false;

	for (; !steady && now_ns() < deadline_ns; wait_ns = POLL_NS) {
		const int64_t backlog = running_loads_backlog_bytes(loads, &device);
		const int64_t dirty = memory_dirty_bytes();

		if (let_run(loads, now_ns() + wait_ns, err))
			return -1;
		device = blockdev_sum(&loads->devices);
		steady = running_loads_backlog_bytes(loads, &device) - backlog <= slack ||
			 memory_dirty_bytes() - dirty <= slack;
		for (size_t part = 0; part < loads->run->loads.count; part++)
			steady = steady && is_under_way(loads, part, &device);
	}
	return 0;
}

int running_loads_give_head_start(struct running_loads *loads, struct error *err)
{
	const int64_t given_ns = loads->run->settings->head_start_ns;
	/* On a slow disk, filling memory may take longer still; the job then meets the rest. */
	const int64_t deadline_ns = now_ns() + LONGEST_START_NS;

	if (!loads->count)
		return 0;
	loads->device = blockdev_sum(&loads->devices);
	for (size_t i = 0; i < loads->count; i++)
		task_release(&loads->workers[i].task);
	for (size_t i = 0; i < loads->count; i++)
		if (loads->workers[i].of->setup->load->announces &&
		    await_flag(loads, &progress_of(&loads->workers[i])->announced, deadline_ns,
			       err))
			return -1;
	return given_ns == UNKNOWN ? await_steady(loads, deadline_ns, err) :
				     let_run(loads, now_ns() + given_ns, err);
}

void running_loads_read_progress(struct running_loads *loads, enum span_end end)
{
	for (size_t i = 0; i < loads->count; i++) {
		struct running_worker *worker = &loads->workers[i];

		worker->progress[end] = load_progress_read(progress_of(worker));
		if (worker->marks_fd >= 0)
			eventfd_write(worker->marks_fd, 1);
	}
}

void running_loads_read_usage(struct running_loads *loads, enum span_end end)
{
	for (size_t i = 0; i < loads->count; i++)
		loads->workers[i].usage[end] = task_usage(&loads->workers[i].task);
}

int running_loads_await_accounts(struct running_loads *loads, struct error *err)
{
	const int64_t deadline_ns = now_ns() + LONGEST_ACCOUNT_NS;

	for (size_t i = 0; i < loads->count; i++)
		if (loads->workers[i].of->setup->load->gives_account &&
		    await_flag(loads, &progress_of(&loads->workers[i])->accounted, deadline_ns,
			       err))
			return -1;
	return 0;
}

struct cpu_time cpu_change(const struct cpu_time *before, const struct cpu_time *after)
{
	return (struct cpu_time){
		.total_ns = counter_change(before->total_ns, after->total_ns),
		.user_ns = counter_change(before->user_ns, after->user_ns),
		.system_ns = counter_change(before->system_ns, after->system_ns),
	};
}

struct usage_so_far usage_change(const struct usage_so_far *before,
				 const struct usage_so_far *after)
{
	return (struct usage_so_far){
		.cpu = cpu_change(&before->cpu, &after->cpu),
		.faults.minor = counter_change(before->faults.minor, after->faults.minor),
		.faults.major = counter_change(before->faults.major, after->faults.major),
		.io.fetched = counter_change(before->io.fetched, after->io.fetched),
		.io.dirtied = counter_change(before->io.dirtied, after->io.dirtied),
		.io.read_calls = counter_change(before->io.read_calls, after->io.read_calls),
		.io.write_calls = counter_change(before->io.write_calls, after->io.write_calls),
	};
}

static struct usage_so_far usage_of(const struct running_worker *worker)
{
	return usage_change(&worker->usage[SPAN_START], &worker->usage[SPAN_END]);
}

static void add_counter(int64_t *sum, int64_t counter)
{
	*sum = counter_sum(*sum, counter);
}

struct usage_so_far running_loads_usage(const struct running_loads *loads)
{
	struct usage_so_far sum = { 0 };

	for (size_t i = 0; i < loads->count; i++) {
		const struct usage_so_far own = usage_of(&loads->workers[i]);

		add_counter(&sum.cpu.total_ns, own.cpu.total_ns);
		add_counter(&sum.cpu.user_ns, own.cpu.user_ns);
		add_counter(&sum.cpu.system_ns, own.cpu.system_ns);
		add_counter(&sum.faults.minor, own.faults.minor);
		add_counter(&sum.faults.major, own.faults.major);
		add_counter(&sum.io.dirtied, own.io.dirtied);
		add_counter(&sum.io.read_calls, own.io.read_calls);
		add_counter(&sum.io.write_calls, own.io.write_calls);
	}
	return sum;
}

static struct load_account account_of(const struct running_worker *worker)
{
	const struct load_progress_reading *before = &worker->progress[SPAN_START];
	const struct load_progress_reading *after = &worker->progress[SPAN_END];
	const struct load *load = worker->of->setup->load;
	const struct io_bytes io = usage_of(worker).io;

	if (load->gives_account && progress_of(worker)->accounted)
		return progress_of(worker)->account;
	if (load->gives_account)
		return (struct load_account){ .passes = NAN, UNKNOWN, UNKNOWN, UNKNOWN };
	return (struct load_account){
		.passes = (load->opaque ? load_progress_passes_by_time :
					  load_progress_passes)(before, after),
		.read_bytes = load->uncounted ? io.fetched : after->read_bytes - before->read_bytes,
		.written_bytes =
			load->uncounted ? io.dirtied : after->written_bytes - before->written_bytes,
		.operations = load->rate_unit ? after->operations - before->operations : UNKNOWN,
	};
}

static void add_worker(struct part_progress *part, const struct running_worker *worker)
{
	const struct load_account account = account_of(worker);

	part->passes += account.passes;
	add_counter(&part->read_bytes, account.read_bytes);
	add_counter(&part->written_bytes, account.written_bytes);
	add_counter(&part->operations, account.operations);
	/* A load that knows its latencies has one worker. */
	for (size_t i = 0; i < LATENCIES; i++)
		if (account.latencies[i].count)
			part->latencies[i] = account.latencies[i];
	if (worker->pace)
		part->cap_used +=
			worker->progress[SPAN_END].paced - worker->progress[SPAN_START].paced;
}

static struct part_progress empty_part(const struct sample_run *run,
				       const struct running_worker *first)
{
	struct part_progress part;

	schema_blank(&part_progress_schema, &part);
	part.load = (size_t)(first->of->setup - run->plan->loads);
	part.passes = 0;
	part.read_bytes = part.written_bytes = part.operations = 0;
	if (first->pace) {
		part.cap = (int64_t)first->pace->per_s;
		part.cap_unit = first->pace->unit;
		part.cap_used = 0;
	}
	return part;
}

void running_loads_record(const struct running_loads *loads, struct sample *sample)
{
	bool uncounted = loads->count;

	for (size_t i = 0; i < loads->count; i++) {
		const struct running_worker *worker = &loads->workers[i];

		if (!worker->of->number)
			*ARRAY_PUSH(sample->parts, sample->part_count) =
				empty_part(loads->run, worker);
		add_worker(&sample->parts[sample->part_count - 1], worker);
		uncounted = uncounted && worker->of->setup->load->uncounted;
	}
	sample->passes = 0;
	sample->load_read_bytes = sample->load_written_bytes = 0;
	for (size_t i = 0; i < sample->part_count; i++) {
		/* The passes of different loads have no sum. */
		sample->passes = i ? NAN : sample->parts[i].passes;
		add_counter(&sample->load_read_bytes, sample->parts[i].read_bytes);
		add_counter(&sample->load_written_bytes, sample->parts[i].written_bytes);
	}
	if (uncounted) {
		const struct io_bytes io = running_loads_usage(loads).io;

		sample->load_read_call_bytes = io.read_calls;
		sample->load_write_call_bytes = io.write_calls;
	}
}

int64_t running_loads_cpu_ns(const struct running_loads *loads)
{
	int64_t sum = 0;

	for (size_t i = 0; i < loads->count; i++)
		add_counter(&sum, task_usage(&loads->workers[i].task).cpu.total_ns);
	return sum;
}

int64_t running_loads_micropasses(const struct running_loads *loads)
{
	uint64_t position = 0;

	for (size_t i = 0; i < loads->count; i++) {
		const struct running_worker *worker = &loads->workers[i];

		if (worker->of->part != loads->workers->of->part ||
		    !shows_position(worker->of->setup->load))
			return UNKNOWN;
		position += load_progress_read(progress_of(worker)).position;
	}
	return loads->count ? (int64_t)(position / 1000) : UNKNOWN;
}
