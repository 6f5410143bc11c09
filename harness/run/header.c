#include "harness/run/header.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "harness/plan/record.h"
#include "harness/record/writer.h"
#include "harness/sys/topology.h"
#include "lib/fs/file.h"
#include "lib/util/digest.h"
#include "lib/util/random.h"

#define LONGEST_PLAN_TEXT 16384

char *header_new_id(void)
{
	return xprintf("%016" PRIx64, seed_unpredictable());
}

/* Cluster nodes may agree in name and hardware, but no two have one boot. */
static char *boot_text(void)
{
	AUTO_FREE char *boot = file_text("/proc/sys/kernel/random/boot_id");

	return boot ? xprintf("%016" PRIx64, digest_bytes(DIGEST_START, boot, strlen(boot))) :
		      header_new_id();
}

json_t *header_of(const struct plans *plans, size_t part, const char *id, const struct strv *given,
		  json_t *kernels)
{
	const struct plan *plan = &plans->items[part];
	json_t *header = must(json_object());
	json_t *machine = topology_describe();
	const time_t now = time(NULL);
	char stamp[32];
	struct tm utc;

	strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	put_text(header, "record", "header");
	put_counter(header, "format", RESULTS_FORMAT);
	put_text(header, "version", CONTEST_VERSION);
	put_text(header, "run", id);
	put_counter(header, "part", (int64_t)part);
	put_counter(header, "planned_samples", (int64_t)plan_sample_count(plan));
	if (plan->shard.count)
		put_counter(header, "shards", plan->shard.used);
	put_text(header, "started", stamp);
	put_texts(header, "command", plan->command.count ? &plan->command : given);
	if (plan->command.count)
		put_texts(header, "given", given);
	if (plan->text && strlen(plan->text) <= LONGEST_PLAN_TEXT)
		put_text(header, "plan_file", plan->text);
	if (plan->experiment) {
		put_text(header, "experiment", plan->experiment);
		json_object_set_new(header, "experiments", plans_experiments(plans));
	}
	json_object_set_new(header, "plan", plan_to_json(plan));
	if (plan->shard.count)
		put_taken(machine, "boot", boot_text());
	json_object_set_new(header, "machine", machine);
	json_object_set(header, "kernels", kernels);
	return header;
}
