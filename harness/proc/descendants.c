#include "harness/proc/descendants.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/sys/proctree.h"
#include "lib/fs/file.h"
#include "lib/util/text.h"

static void list_below(pid_t root, struct pids *all)
{
	proctree_children(root, all);
	for (size_t i = 0; i < all->count; i++)
		proctree_children(all->items[i], all);
}

pid_t descendants_find_stopped(pid_t root)
{
	AUTO_PIDS struct pids all = { 0 };
	struct process_stat stat;

	list_below(root, &all);
	for (size_t i = 0; i < all.count; i++)
		if (proctree_stat(all.items[i], &stat) && stat.state == 'T')
			return all.items[i];
	return 0;
}

static bool is_asleep(pid_t pid)
{
	AUTO_FREE char *tasks = xprintf("/proc/%d/task", pid);
	AUTO_STRV struct strv threads = { 0 };
	struct process_stat stat;

	directory_names(tasks, &threads);
	for (size_t i = 0; i < threads.count; i++)
		if (proctree_stat((pid_t)strtol(threads.items[i], NULL, 10), &stat) &&
		    strchr("RD", stat.state))
			return false;
	return true;
}

void descendants_name(pid_t root, struct strv *work, struct strv *daemons)
{
	AUTO_PIDS struct pids all = { 0 };

	list_below(root, &all);
	for (size_t i = 0; i < all.count; i++) {
		const pid_t pid = all.items[i];
		AUTO_FREE char *name = file_text("/proc/%d/comm", pid);
		AUTO_FREE char *shown = text_printable(name ? name : "");
		struct process_stat stat;
		/* One that has just ended may have left children that were not listed. */
		const bool ended =
			!proctree_stat(pid, &stat) || (stat.state == 'Z' && stat.parent == root);

		strv_add_once(!ended && getsid(pid) != getsid(root) && is_asleep(pid) ? daemons :
											work,
			      shown);
	}
}
