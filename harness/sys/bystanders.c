#include "harness/sys/bystanders.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/sys/proctree.h"
#include "lib/fs/file.h"
#include "lib/util/clock.h"
#include "lib/util/text.h"

#define BUSIEST_KEPT 6
#define DEEPEST_ANCESTRY 256

static int by_pid(const void *first, const void *second)
{
	return ((const struct bystander *)first)->pid - ((const struct bystander *)second)->pid;
}

static const struct bystander *find(const struct bystanders *all, pid_t pid)
{
	const struct bystander key = { .pid = pid };

	return all->count ? bsearch(&key, all->items, all->count, sizeof(key), by_pid) : NULL;
}

static bool is_ours(const struct bystanders *all, const struct bystander *process, pid_t self)
{
	for (uint32_t depth = 0; process && depth < DEEPEST_ANCESTRY; depth++) {
		if (process->pid == self)
			return true;
		process = find(all, process->parent);
	}
	return false;
}

/* A worker's number says nothing: "kworker/u8:1-flush-7:0" becomes "kworker:flush-7:0". */
static void take_name(struct bystander *process, const char *stat_text)
{
	const char *name = strchr(stat_text, '(') + 1;
	const char *end = strrchr(stat_text, ')');
	const bool worker = process->kernel && text_starts(name, "kworker/");

	if (worker)
		name += text_starts(name, "kworker/R-") ? strlen("kworker/R-") :
							  strcspn(name, "-+)");
	name += worker && name < end && strchr("-+", *name);
	snprintf(process->name, sizeof(process->name), "%s%s%.*s", worker ? "kworker" : "",
		 worker && name < end ? ":" : "", (int)(end - name), name);
}

static void add_process(struct bystanders *all, pid_t pid)
{
	AUTO_FREE char *text = file_text("/proc/%d/stat", pid);
	struct process_stat stat;
	struct bystander *process;
	const int64_t own_ns = proctree_own_cpu_ns(pid);

	if (own_ns == UNKNOWN || !proctree_parse_stat(text, &stat) || !strchr(text, '('))
		return;
	process = ARRAY_PUSH(all->items, all->count);
	*process = (struct bystander){
		.pid = pid,
		.parent = stat.parent,
		.kernel = stat.kernel_thread,
		.own_ns = own_ns,
		.reaped_ns = (stat.reaped_ticks[0] + stat.reaped_ticks[1]) *
			     (NS_PER_S / sysconf(_SC_CLK_TCK)),
	};
	take_name(process, text);
}

struct bystanders bystanders_read(void)
{
	AUTO_STRV struct strv names = { 0 };
	struct bystanders all = { 0 };
	struct bystanders others = { 0 };
	const pid_t self = getpid();

	directory_names("/proc", &names);
	for (size_t i = 0; i < names.count; i++)
		if (strtol(names.items[i], NULL, 10) > 0)
			add_process(&all, (pid_t)strtol(names.items[i], NULL, 10));
	for (size_t i = 0; i < all.count; i++)
		if (!is_ours(&all, &all.items[i], self))
			*ARRAY_PUSH(others.items, others.count) = all.items[i];
	bystanders_free(&all);
	return others;
}

void bystanders_free(struct bystanders *bystanders)
{
	free(bystanders->items);
	*bystanders = (struct bystanders){ 0 };
}

/* With what they have reaped, so that short-lived processes count too, and ended ones just once. */
static int64_t all_process_time(const struct bystanders *all)
{
	int64_t sum = 0;

	for (size_t i = 0; i < all->count; i++)
		sum += all->items[i].kernel ? 0 : all->items[i].own_ns + all->items[i].reaped_ns;
	return sum;
}

static json_t *busiest_of(json_t *by_name)
{
	json_t *busiest = must(json_object());

	for (const char *name;
	     json_object_size(busiest) < BUSIEST_KEPT && (name = largest_key(by_name));) {
		json_object_set(busiest, name, json_object_get(by_name, name));
		json_object_del(by_name, name);
	}
	return busiest;
}

struct bystander_time bystanders_between(const struct bystanders *before,
					 const struct bystanders *after)
{
	json_auto_t *by_name = must(json_object());
	struct bystander_time time = { .kernel_ns = UNKNOWN };
	const int64_t with_reaped = all_process_time(after) - all_process_time(before);

	for (size_t i = 0; i < after->count; i++) {
		const struct bystander *now = &after->items[i];
		const struct bystander *then = find(before, now->pid);
		const int64_t ns =
			now->own_ns - (then && then->own_ns <= now->own_ns ? then->own_ns : 0);
		AUTO_FREE char *name = text_printable(now->name);

		if (now->kernel)
			time.kernel_ns = (time.kernel_ns == UNKNOWN ? 0 : time.kernel_ns) + ns;
		else
			time.others_ns += ns;
		if (now->kernel && ns >= NS_PER_MS / 10)
			put_counter(by_name, name,
				    json_integer_value(json_object_get(by_name, name)) + ns);
	}
	if (with_reaped > time.others_ns)
		time.others_ns = with_reaped;
	time.busiest = busiest_of(by_name);
	return time;
}
