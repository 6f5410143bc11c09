#include "harness/run/forecast.h"

#include "harness/engine/build.h"
#include "harness/run/staging.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define UNPACK_AND_CONFIGURE_S 30.0

/* One build finds the files that the job reads, and another tries them. */
static double guess_reduction_s(const struct plan *plan, const struct setup *job)
{
	const struct effort effort = setup_effort(plan, job);

	return UNPACK_AND_CONFIGURE_S +
	       2 * effort.cpu_s / (effort.parallel ? topology_usable_cpus() : 1);
}

/* Counts the schedule's steps in the forecast, and returns the seconds of those that are known. */
static double forecast_steps(struct forecast *forecast, const struct plan *plan,
			     const struct schedule *schedule)
{
	struct durations durations = durations_new(plan, schedule);
	const bool hooks = *plan->targets[0].before || *plan->targets[0].after;
	double seconds = 0;

	for (size_t i = 0; i < schedule->count; i++) {
		const struct step *step = &schedule->steps[i];
		const double step_s = durations_expected_s(&durations, step);
		const bool guessed = durations_is_guessed(&durations, step);

		forecast->samples += step->kind == STEP_SAMPLE;
		forecast->unknown_samples += isnan(step_s) != 0;
		forecast->open_ended |= isnan(step_s) || (hooks && guessed);
		forecast->guessed |= guessed;
		seconds += isnan(step_s) ? 0 : step_s;
	}
	durations_free(&durations);
	return seconds / plan->settings.parallel;
}

/* `cached` names the trees and kernels that the plans before this one will have cached. */
static double forecast_plan(struct forecast *forecast, const struct plan *plan,
			    const struct run *earlier, struct strv *cached)
{
	AUTO_SCHEDULE struct schedule schedule = resume_schedule(earlier, plan);
	double seconds = 0;

	if (!schedule.count)
		return 0;
	for (const struct setup *job = plan->jobs; job < plan->jobs + plan->job_count; job++) {
		const char *entry = staging_missing_tree(plan, job);

		if (!entry || strv_has(cached, entry))
			continue;
		seconds += guess_reduction_s(plan, job);
		strv_add(cached, entry);
		forecast->guessed = true;
	}
	for (size_t i = 0; i < plan->guest_count; i++) {
		const struct guest_kernel *guest = &plan->guests[i];

		if (!strv_has(cached, guest->image))
			forecast->build_s += kernel_build_guess_s(guest, i ? guest - 1 : NULL);
		strv_add(cached, guest->image);
	}
	forecast->open_ended |= plan_adds_rounds(plan);
	return seconds + forecast_steps(forecast, plan, &schedule);
}

struct forecast forecast_of(const struct plans *plans, const struct resumption *resumption)
{
	struct forecast forecast = { 0 };
	AUTO_STRV struct strv cached = { 0 };
	double allowed_s = 0;

	for (size_t i = 0; i < plans->count; i++) {
		const struct plan *plan = &plans->items[i];
		const double seconds =
			forecast_plan(&forecast, plan, resume_run_of(resumption, i), &cached);

		/* The variants of an experiment share its --max-time. */
		if (!plan->variant) {
			allowed_s = plan->settings.max_time_ns == UNKNOWN ?
					    (double)INFINITY :
					    (double)plan->settings.max_time_ns / 1e9;
			forecast.limit_s += allowed_s;
		}
		forecast.cut_short |= seconds > allowed_s;
		forecast.seconds += fmin(seconds, allowed_s);
		allowed_s = fmax(allowed_s - seconds, 0);
	}
	forecast.seconds += forecast.build_s;
	return forecast;
}

static const char *about(double seconds)
{
	return text_intern(duration_about(duration_whole_ns(seconds)).text);
}

const char *forecast_text(const struct forecast *forecast)
{
	AUTO_STRV struct strv parts = { 0 };

	if (!forecast->samples)
		return "none, since no sample is left to take";
	if (forecast->unknown_samples == forecast->samples)
		strv_add(&parts,
			 "unknown, since this job gives nothing to guess by and has not run here");
	else
		strv_addf(&parts, "%s %s, going by %s", forecast->open_ended ? "at least" : "about",
			  about(forecast->seconds),
			  forecast->guessed ? "a rough guess" : "earlier runs on this machine");
	if (forecast->unknown_samples && forecast->unknown_samples < forecast->samples)
		strv_addf(&parts, "that of %zu of the %zu samples is unknown",
			  forecast->unknown_samples, forecast->samples);
	if (forecast->open_ended && isfinite(forecast->limit_s))
		strv_addf(&parts, "--max-time allows %s", about(forecast->limit_s));
	else if (forecast->cut_short)
		strv_add(&parts, "--max-time will cut it short");
	if (forecast->build_s > 0)
		strv_addf(&parts, "building the kernel takes about %s", about(forecast->build_s));
	return intern_join(&parts, "; ");
}
