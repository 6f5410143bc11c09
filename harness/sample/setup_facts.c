/* The rest of a target's facts, as they are for one sample: a hook may have changed them. */
#include "harness/sample/sample_run.h"

#include <string.h>
#include <sys/stat.h>

#include "harness/sys/prefix.h"
#include "harness/target/fstype.h"
#include "lib/fs/file.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

/* Some mkfs print their version to standard error, or fail after it. An unknown one may lack -V. */
static const char *mkfs_version(const char *type)
{
	static struct pairs asked;
	const struct fstype known = fstype_find(type);

	if (known.package && !strv_has(&asked.names, type)) {
		AUTO_FREE char *name = xprintf("mkfs.%s", known.name);
		AUTO_FREE char *path = program_find(name);
		AUTO_FREE char *line =
			path ? program_ask("sh", "-c", "\"$0\" -V 2>&1 | grep '[0-9]'", path,
					   NULL) :
			       NULL;

		/* jfs's starts with the path by which it was called. */
		if (line && text_starts(line, path))
			text_replace(&line, xprintf("%s%s", name, line + strlen(path)));
		pairs_add(&asked, type, line ? line : "");
	}
	return text_intern(pairs_get(&asked, type));
}

/* The mount table leaves out ext4's defaults, though these bear on every result. */
static const char *default_options(const struct facts *facts)
{
	static const char *const wanted[] = { "data=", "commit=", "barrier", "delalloc",
					      "nodelalloc" };
	AUTO_FREE char *text = sys_text("/proc/fs/ext4/%s/options", facts->block.device);
	AUTO_STRV struct strv all = { 0 };
	AUTO_STRV struct strv shown = { 0 };
	AUTO_STRV struct strv hidden = { 0 };

	strv_split(&all, text ? text : "", "\n");
	strv_split(&shown, facts->mount_options, ",");
	for (size_t k = 0; k < COUNT_OF(wanted); k++)
		for (size_t i = 0; i < all.count; i++)
			if (text_starts(all.items[i], wanted[k]) && !strv_has(&shown, all.items[i]))
				strv_add(&hidden, all.items[i]);
	return text_intern_taken(strv_join(&hidden, ","));
}

static int64_t setting_in(const char *folder, const char *name)
{
	return folder ? file_number("%s/%s", folder, name) : UNKNOWN;
}

/* A filesystem on no block device goes by its own device number. */
static int64_t read_ahead_kb(const struct target *target)
{
	struct stat st;
	const bool deviceless = !target->counted && stat(target->top, &st) == 0;
	AUTO_FREE char *folder =
		blockdev_read_ahead_folder(deviceless ? st.st_dev : target->counted);

	return setting_in(folder, "read_ahead_kb");
}

void setup_facts_add(struct target *target)
{
	const struct memory_facts memory = memory_describe();
	AUTO_FREE char *queue = blockdev_queue(target->counted);
	struct facts *facts = &target->facts;

	facts->default_options = default_options(facts);
	facts->mkfs_version = *facts->mkfs ? mkfs_version(target->spec->type) : "";
	facts->read_ahead_kb = read_ahead_kb(target);
	facts->nr_requests = setting_in(queue, "nr_requests");
	facts->wbt_lat_usec = setting_in(queue, "wbt_lat_usec");
	facts->rotational = setting_in(queue, "rotational");
	facts->write_cache = text_intern_taken(queue ? file_text("%s/write_cache", queue) : NULL);
	facts->dirty_limit_bytes = memory.dirty_limit_bytes;
	facts->vm = memory.vm;
}
