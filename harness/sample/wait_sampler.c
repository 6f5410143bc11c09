/* Samples the stacks of the job's threads now and then, and sums the time spent at each. */
#include "harness/sample/wait_sampler.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "harness/sample/monitors.h"
#include "harness/stats/waits.h"
#include "lib/util/clock.h"
#include "lib/util/random.h"
#include "lib/util/text.h"

/* The mean pause is so many times what a stack sample costs, which bounds the share of a CPU. */
#define PAUSE_PER_COST 250
/* The sampler may use this CPU time beyond that share, so that a short job gets samples too. */
#define ALLOWANCE_NS (20 * NS_PER_MS)
#define SHORTEST_PAUSE_NS (20 * NS_PER_MS)
#define LONGEST_PAUSE_NS (5 * NS_PER_S)
#define MOST_OPEN_THREADS 128
#define MOST_STACKS 512
#define STACKS_KEPT 24

struct seen_stack {
	char folded[FOLDED_STACK_BYTES];
	bool idle;
	int64_t ns;
};

struct seen {
	enum wait_source source;
	bool phased;
	int64_t looks;
	int64_t covered_ns;
	int64_t rest_ns[WAIT_CAUSES]; /* of the stacks for which there was no room */
	_Atomic size_t count;
	struct seen_stack stacks[MOST_STACKS];
};

struct open_threads {
	struct thread_files items[MOST_OPEN_THREADS];
	size_t count;
};

static bool is_wanted(const struct sample_run *run)
{
	return run->settings->monitors && !run->alone_ns;
}

/* Finds or adds the stack's entry; NULL if there is no room for another. */
static struct seen_stack *find_stack(struct seen *seen, const char *folded)
{
	struct seen_stack *added = &seen->stacks[seen->count];

	for (struct seen_stack *stack = seen->stacks; stack < added; stack++)
		if (text_is(stack->folded, folded))
			return stack;
	if (seen->count == MOST_STACKS)
		return NULL;
	snprintf(added->folded, sizeof(added->folded), "%s", folded);
	added->idle = stack_is_idle(folded);
	seen->count++;
	return added;
}

static void count_stack(struct seen *seen, const char *folded, int64_t ns)
{
	struct seen_stack *stack = find_stack(seen, folded);

	*(stack ? &stack->ns : &seen->rest_ns[stack_cause(folded)]) += ns;
}

static bool is_idle(struct seen *seen, char state, const char *folded)
{
	const struct seen_stack *stack = *folded ? find_stack(seen, folded) : NULL;

	/* With no function to go by, an interruptible sleep is most likely a shell's or make's. */
	if (!*folded)
		return state == 'S';
	return stack ? stack->idle : stack_is_idle(folded);
}

static struct thread_files take_thread(struct open_threads *open, pid_t id)
{
	for (size_t i = 0; i < open->count; i++) {
		const struct thread_files found = open->items[i];

		if (found.id == id) {
			open->items[i] = open->items[--open->count];
			return found;
		}
	}
	return stacks_thread(id);
}

/* If all threads wait for each other, the youngest stands for the job, so no time is lost. */
static void sample_stacks(const struct monitors *of, struct open_threads *open, struct seen *seen,
			  int64_t ns)
{
	char last_idle[FOLDED_STACK_BYTES] = "";
	struct open_threads before = *open;
	AUTO_PIDS struct pids ids = { 0 };
	bool counted = false;

	if (!groups_threads(of->run->groups, ROLE_JOB, &ids))
		proctree_threads(of->job->supervisor, &ids);
	open->count = 0;
	for (size_t i = 0; i < ids.count; i++) {
		struct thread_files thread = take_thread(&before, ids.items[i]);
		char folded[FOLDED_STACK_BYTES];
		const char state = stacks_read(&thread, seen->source, folded);
		const char *name = state == 'R' ? STACK_RUNNABLE : *folded ? folded : STACK_BLOCKED;

		if (state && is_idle(seen, state, folded)) {
			snprintf(last_idle, sizeof(last_idle), "%s", name);
		} else if (state) {
			count_stack(seen, name, ns);
			counted = true;
		}
		if (state && open->count < MOST_OPEN_THREADS)
			open->items[open->count++] = thread;
		else
			stacks_close(&thread);
	}
	while (before.count)
		stacks_close(&before.items[--before.count]);
	if (!counted && *last_idle)
		count_stack(seen, last_idle, ns);
	if (counted || *last_idle) {
		seen->looks++;
		seen->covered_ns += ns;
	}
}

/* A job with phases is timed by them alone, which shows only when the first one begins. */
static void forget_set_up(struct seen *seen, const struct job_phases *phases)
{
	if (seen->phased || !phases->phases[0].name[0])
		return;
	for (size_t i = 0; i < seen->count; i++)
		seen->stacks[i].ns = 0;
	memset(seen->rest_ns, 0, sizeof(seen->rest_ns));
	seen->looks = seen->covered_ns = 0;
	seen->phased = true;
}

static bool is_in_phase(const struct job_phases *phases)
{
	const size_t ended = phases->phase_count;

	return ended < JOB_PHASES_MOST_PHASES && phases->phases[ended].name[0];
}

static int64_t bounded_pause(int64_t pause_ns)
{
	return min_i64(max_i64(pause_ns, SHORTEST_PAUSE_NS), LONGEST_PAUSE_NS);
}

/*
 * A stack sample is timed by the wall clock, since User-Mode Linux counts CPU time in ticks. One
 * that was preempted must not count in full, so the usual pause moves by degrees. Meanwhile all of
 * them so far must keep to the share of a CPU, by whichever clock gives them less.
 */
int64_t stack_sampling_pause_ns(struct sampling_costs *costs, int64_t start_ns, int64_t end_ns,
				int64_t cpu_ns)
{
	const int64_t cost_ns = end_ns - start_ns;
	const int64_t usual_ns = bounded_pause(costs->usual_pause_ns);
	int64_t spent_ns;

	costs->usual_pause_ns = bounded_pause(
		usual_ns + (min_i64(cost_ns * PAUSE_PER_COST, 3 * usual_ns) - usual_ns) / 4);
	if (!costs->since_ns) {
		costs->since_ns = end_ns;
		costs->cpu_before_ns = cpu_ns;
		return costs->usual_pause_ns;
	}
	costs->sampling_ns += cost_ns;
	spent_ns = min_i64(costs->sampling_ns, cpu_ns - costs->cpu_before_ns);
	return bounded_pause(
		max_i64(costs->usual_pause_ns,
			(spent_ns - ALLOWANCE_NS) * PAUSE_PER_COST - (end_ns - costs->since_ns)));
}

static int keep_sampling(const struct monitor_run *monitor, struct error *err)
{
	const struct job_phases *phases = &monitor->of->job->shared->phases;
	struct seen *seen = monitor->state;
	struct open_threads open = { .count = 0 };
	struct sampling_costs costs = { 0 };
	int64_t pause_ns = SHORTEST_PAUSE_NS;
	int64_t last_ns = now_ns();

	(void)err;
	prctl(PR_SET_NAME, "contest-stacks");
	for (;;) {
		int64_t start_ns;

		/* The pause is random, or the sampling might keep step with the job. */
		sleep_ns(pause_ns / 2 +
			 (int64_t)(seed_mix(0, (uint64_t)last_ns) % (uint64_t)pause_ns));
		forget_set_up(seen, phases);
		start_ns = now_ns();
		if (!seen->phased || is_in_phase(phases)) {
			sample_stacks(monitor->of, &open, seen, start_ns - last_ns);
			pause_ns =
				stack_sampling_pause_ns(&costs, start_ns, now_ns(), own_cpu_ns());
		}
		last_ns = start_ns;
	}
	return 0;
}

static int start(struct monitor_run *monitor, struct error *err)
{
	(void)err;
	((struct seen *)monitor->state)->source = stacks_source();
	return 0;
}

/* The rare stacks are summed by their cause, so that the shares stay as they were seen. */
static struct named_times largest_stacks(struct seen *seen)
{
	struct named_times stacks = { 0 };

	for (size_t i = 0; i < seen->count; i++)
		if (seen->stacks[i].ns)
			named_times_add(&stacks, seen->stacks[i].folded, seen->stacks[i].ns);
	named_times_sum(&stacks);
	while (stacks.count > STACKS_KEPT) {
		const struct named_time *rare = &stacks.items[--stacks.count];

		seen->rest_ns[stack_cause(rare->name)] += rare->ns;
	}
	for (enum wait_cause cause = 0; cause < WAIT_CAUSES; cause++) {
		AUTO_FREE char *name = xprintf("[%s]", wait_cause_names[cause].key);

		if (seen->rest_ns[cause])
			named_times_add(&stacks, cause == WAIT_CPU ? STACK_RUNNABLE : name,
					seen->rest_ns[cause]);
	}
	return stacks;
}

static int stop(struct monitor_run *monitor, struct sample *sample, struct error *err)
{
	struct seen *seen = monitor->state;

	if (task_stop(&monitor->task, err))
		return -1;
	forget_set_up(seen, &monitor->of->job->shared->phases);
	sample->waits = (struct sampled_waits){ seen->source, seen->looks, seen->covered_ns,
						largest_stacks(seen) };
	return 0;
}

const struct monitor_ops wait_sampler = {
	.name = "the sampler of stacks",
	.wanted = is_wanted,
	.state_bytes = sizeof(struct seen),
	.start = start,
	.run = keep_sampling,
	.stop = stop,
};
