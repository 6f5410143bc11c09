#include "harness/stats/disturbance.h"

#include "lib/util/clock.h"

/* A share of the machine's CPU time. The kernel counts in ticks, so a little is no evidence. */
#define DISTURBING_SHARE 0.05
#define DISTURBING_CPUS 0.5
#define LEAST_DISTURBING_NS (50 * NS_PER_MS)

/* The kernel only counts these two. A throttled cgroup waits out its period, usually this long. */
#define THROTTLING_NS (100 * NS_PER_MS)
#define MAJOR_FAULT_NS (10 * NS_PER_MS)

/* In virtual time, work that has this share of the guest's CPU slows it, through its caches. */
#define BUSY_HOST_SHARE 0.33
#define BUSY_HOST_SLOWDOWN 0.06

static const char *const disturbance_names[DISTURBANCES] = {
	[DISTURBED_BY_STEAL] = "steal time",	     [DISTURBED_BY_PROCESSES] = "other processes",
	[DISTURBED_BY_SWAPPING] = "swapping",	     [DISTURBED_BY_THROTTLING] = "CPU throttling",
	[DISTURBED_BY_WARNING] = "a kernel warning", [DISTURBED_BY_BUSY_HOST] = "a busy host",
};

uint32_t disturbances_of(const struct sample *sample, bool swaps)
{
	const int64_t *seen = sample->monitors;
	const double span_ns = (double)sample_span_ns(sample);
	const double machine = DISTURBING_SHARE * (double)seen[MONITOR_CPUS];
	const bool found[DISTURBANCES] = {
		[DISTURBED_BY_STEAL] =
			(double)seen[MONITOR_STEAL] > fmax(machine * span_ns, LEAST_DISTURBING_NS),
		[DISTURBED_BY_PROCESSES] =
			(double)seen[MONITOR_OTHER_PROCESSES] >
			fmax(fmin(machine, DISTURBING_CPUS) * span_ns, LEAST_DISTURBING_NS),
		[DISTURBED_BY_SWAPPING] = seen[MONITOR_SWAPPED] > 0 && !swaps,
		[DISTURBED_BY_THROTTLING] = seen[MONITOR_THROTTLINGS] > 0,
		[DISTURBED_BY_WARNING] = sample->kernel_log != NULL,
		[DISTURBED_BY_BUSY_HOST] = (double)sample->host_others_ns >
					   fmax(BUSY_HOST_SHARE * (double)sample->host_wall_ns,
						2 * LEAST_DISTURBING_NS),
	};
	uint32_t set = 0;

	for (uint32_t i = 0; i < DISTURBANCES && !sample->error; i++)
		set |= (uint32_t)found[i] << i;
	return set;
}

void disturbances_named(uint32_t set, struct strv *names)
{
	for (uint32_t i = 0; i < DISTURBANCES; i++)
		if (set >> i & 1)
			strv_add(names, disturbance_names[i]);
}

/* Over the sample's span, so that 1 is one CPU all the time; NaN if unknown. */
static double per_span(const struct sample *sample, enum monitor monitor)
{
	return counter_figure(sample->monitors[monitor]) / (double)sample_span_ns(sample);
}

/* fmin() and fmax() pass over a bound that is unknown. */
double disturbance_share(const struct sample *sample, bool swaps)
{
	const uint32_t set = disturbances_of(sample, swaps);
	const double cpus = fmax(counter_figure(sample->monitors[MONITOR_CPUS]), 1);
	const double not_idle = cpus - per_span(sample, MONITOR_IDLE);
	const double busy_cpus = fmax(not_idle, 1);
	const double others = per_span(sample, MONITOR_OTHER_PROCESSES);
	const double cpu_stall = per_span(sample, MONITOR_CPU_STALL);
	/* A job cannot be slowed while it neither runs nor waits for anything but a timer. */
	const double active = per_span(sample, MONITOR_JOB_CPU) + cpu_stall +
			      per_span(sample, MONITOR_IO_STALL) +
			      per_span(sample, MONITOR_MEMORY_STALL);
	const double shares[DISTURBANCES] = {
		/* Only a CPU that has work to do is stolen from. */
		[DISTURBED_BY_STEAL] = per_span(sample, MONITOR_STEAL) / busy_cpus,
		/* They share caches and cores with the job even if it never waits for a CPU. */
		[DISTURBED_BY_PROCESSES] = fmax(others / cpus, fmin(others / busy_cpus, cpu_stall)),
		[DISTURBED_BY_SWAPPING] =
			fmin(counter_figure(sample->job_faults.major) * MAJOR_FAULT_NS /
				     (double)sample_span_ns(sample),
			     per_span(sample, MONITOR_MEMORY_STALL)),
		[DISTURBED_BY_THROTTLING] =
			fmin(per_span(sample, MONITOR_THROTTLINGS) * THROTTLING_NS, cpu_stall),
		[DISTURBED_BY_BUSY_HOST] = BUSY_HOST_SLOWDOWN * fmin(not_idle, 1),
		/* A kernel warning is a result, and takes no time that could be known. */
	};
	double share = 0;

	for (uint32_t i = 0; i < DISTURBANCES; i++)
		share += set >> i & 1 ? shares[i] : 0;
	/* The host may be busy while a guest is idle, which costs the guest nothing. */
	return fmax(fmin(fmin(share, active), fmin(not_idle, 1)), 0);
}
