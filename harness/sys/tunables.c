#include "harness/sys/tunables.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "lib/fs/file.h"
#include "lib/util/choices.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define QUEUE "queue."
#define SCHEDULER_FOLDER "iosched/"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define MOST_SLIPS 2
#define USUAL_SCHEDULERS "none mq-deadline kyber bfq"

/* The settings of writeback, and the usual files of a queue. A kernel may have more or fewer. */
static const struct tunable {
	const char *key;
	int64_t least;
	int64_t most; /* 0: it is no number */
	const char *cancels;
} tunables[] = {
	{ "vm.dirty_ratio", 1, 100, "vm.dirty_bytes" },
	{ "vm.dirty_bytes", 8192, INT64_MAX, "vm.dirty_ratio" },
	{ "vm.dirty_background_ratio", 0, 100, "vm.dirty_background_bytes" },
	{ "vm.dirty_background_bytes", 1, INT64_MAX, "vm.dirty_background_ratio" },
	{ "vm.dirty_expire_centisecs", 0, INT32_MAX, NULL },
	{ "vm.dirty_writeback_centisecs", 0, INT32_MAX, NULL },
	{ "vm.dirtytime_expire_seconds", 1, INT32_MAX, NULL },
	{ KEY_SCHEDULER, 0, 0, NULL },
	{ KEY_WRITE_CACHE, 0, 0, NULL },
	{ KEY_IO_COST, 0, INT32_MAX, NULL },
	{ "queue.add_random", 0, 1, NULL },
	{ "queue.discard_max_bytes", 0, INT64_MAX, NULL },
	{ "queue.iostats", 0, 1, NULL },
	{ "queue.max_sectors_kb", 4, INT32_MAX, NULL },
	{ "queue.nomerges", 0, 2, NULL },
	{ "queue.nr_requests", 4, INT32_MAX, NULL },
	{ "queue.read_ahead_kb", 0, INT32_MAX, NULL },
	{ "queue.rotational", 0, 1, NULL },
	{ "queue.rq_affinity", 0, 2, NULL },
	{ "queue.wbt_lat_usec", 0, INT32_MAX, NULL },
};

/* A new scheduler resets these and its own folder; on some kernels, so do other changes. */
static const char *const reset_by_others[] = { "nr_requests", "async_depth", "wbt_lat_usec",
					       "read_ahead_kb" };

static const struct tunable *find(const char *key)
{
	for (size_t i = 0; i < COUNT_OF(tunables); i++)
		if (text_is(tunables[i].key, key))
			return &tunables[i];
	return NULL;
}

bool tunable_is_of_queue(const char *key)
{
	return text_starts(key, QUEUE);
}

const char *tunable_cancelled_by(const char *key)
{
	return find(key) ? find(key)->cancels : NULL;
}

uint32_t tunable_rank(const char *key)
{
	if (text_is(key, KEY_SCHEDULER))
		return 0;
	if (text_is(key, "queue.nr_requests"))
		return 1;
	return text_is(key, "queue.read_ahead_kb") ? 3 : 2;
}

static const char *name_of(const char *key)
{
	return strchr(key, '.') + 1;
}

static void add_known_names(bool of_queue, struct strv *names)
{
	for (size_t i = 0; i < COUNT_OF(tunables); i++)
		if (tunable_is_of_queue(tunables[i].key) == of_queue)
			strv_add(names, name_of(tunables[i].key));
}

static bool stays_in_queue(const char *name)
{
	name += text_starts(name, SCHEDULER_FOLDER) ? strlen(SCHEDULER_FOLDER) : 0;
	return *name && !name[strspn(name, NAME_CHARACTERS)];
}

const char *tunable_spell_key(const char *key, struct error *err)
{
	AUTO_FREE char *plain = xstrdup(key);
	AUTO_STRV struct strv known = { 0 };
	const bool of_queue = tunable_is_of_queue(key);
	const char *name = name_of(plain);

	for (char *c = plain; *c; c++)
		*c = (char)(*c == '-' ? '_' : tolower((unsigned char)*c));
	add_known_names(of_queue, &known);
	if (find(plain) || (of_queue && stays_in_queue(name) &&
			    text_distance(name, choices_nearest(name, &known)) > MOST_SLIPS))
		return text_intern(plain);
	error_set(err, "\"%s\" is no setting of %s", name_of(key),
		  of_queue ? "a queue" : "writeback");
	fail_with_choices(err, name, &known);
	return NULL;
}

static bool is_size(const char *key)
{
	return find(key) && text_ends(key, "_bytes");
}

static const char *spell_word(const char *value, const char *words, const char *separators,
			      struct strv *choices)
{
	strv_split(choices, words, separators);
	for (size_t i = 0; i < choices->count; i++)
		if (text_names(value, choices->items[i]))
			return text_intern(choices->items[i]);
	return NULL;
}

static const char *spell_size(const struct tunable *row, const char *value, struct error *err)
{
	uint64_t bytes;

	if (parse_size(value, &bytes, err))
		return NULL;
	if (bytes >= (uint64_t)row->least)
		return text_intern(size_exact(bytes).text);
	error_set(err, "\"%s\" is below the least, %s", value,
		  size_exact((uint64_t)row->least).text);
	return NULL;
}

const char *tunable_spell_value(const char *key, const char *value, struct error *err)
{
	const struct tunable *row = find(key);
	AUTO_STRV struct strv choices = { 0 };
	const char *word;
	int64_t number;

	if (is_size(key))
		return spell_size(row, value, err);
	if (text_is(key, KEY_SCHEDULER))
		return spell_word(value, USUAL_SCHEDULERS, " ", &choices) ?: text_intern(value);
	if (text_is(key, KEY_WRITE_CACHE)) {
		word = spell_word(value, "write back,write through", ",", &choices);
		error_set(err, "\"%s\" is no mode of a cache", value);
		fail_with_choices(err, value, &choices);
		return word;
	}
	if (parse_integer(value, row ? row->least : -INT64_MAX, row ? row->most : INT64_MAX,
			  &number, err) == 0)
		return intern_printf("%" PRId64, number);
	return row ? NULL : text_intern(value);
}

static char *path_of(const char *key, const char *queue)
{
	if (text_is(key, KEY_IO_COST))
		return sys_path("/sys/fs/cgroup/io.cost.qos");
	return tunable_is_of_queue(key) ? xprintf("%s/%s", queue, name_of(key)) :
					  sys_path(VM_DIRECTORY "/%s", name_of(key));
}

/* The disk's line in io.cost.qos, up to the target for reads. */
static const char *io_cost_line(const char *queue, bool on)
{
	AUTO_FREE char *disk = file_text("%s/../dev", queue);

	return intern_printf("%s enable=%d ctrl=user rpct=90.00 rlat=", disk ?: "", on);
}

const char *tunable_read(const char *key, const char *queue)
{
	AUTO_FREE char *path = path_of(key, queue);
	AUTO_FREE char *text = undo_current_value(path);

	if (text && text_is(key, KEY_IO_COST)) {
		const char *line = strstr(text, io_cost_line(queue, true));

		return line ? text_before(line + strlen(io_cost_line(queue, true)), " ") : "0";
	}
	return text_intern(text ? tunable_spell_value(key, text, IGNORED_ERROR) ?: text : NULL);
}

/* This goes by the file's mode, since root may open any file. */
static bool is_writable(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 && S_ISREG(st.st_mode) && (st.st_mode & S_IWUSR);
}

static void add_folder(const char *queue, const char *folder, struct strv *keys)
{
	AUTO_FREE char *directory = xprintf("%s/%s", queue, folder);
	AUTO_STRV struct strv names = { 0 };

	directory_names(directory, &names);
	for (size_t i = 0; i < names.count; i++)
		strv_addf(keys, QUEUE "%s%s", folder, names.items[i]);
}

void tunables_list(const char *queue, struct strv *keys)
{
	AUTO_STRV struct strv all = { 0 };

	if (queue) {
		add_folder(queue, "", &all);
		add_folder(queue, SCHEDULER_FOLDER, &all);
	}
	for (size_t i = 0; !queue && i < COUNT_OF(tunables); i++)
		if (!tunable_is_of_queue(tunables[i].key))
			strv_add(&all, tunables[i].key);
	for (size_t i = 0; i < all.count; i++) {
		AUTO_FREE char *path = path_of(all.items[i], queue);

		if (is_writable(path))
			strv_add(keys, all.items[i]);
	}
}

static void add_loaded_schedulers(const char *queue, struct strv *names)
{
	AUTO_FREE char *text = file_text("%s/scheduler", queue);
	AUTO_STRV struct strv all = { 0 };

	strv_split(&all, text ? text : "", "[ ]");
	for (size_t i = 0; i < all.count; i++)
		strv_add_once(names, all.items[i]);
}

/* The top folder block/ has few modules that are not schedulers, and those are known. */
static void add_scheduler_modules(const char *modules, struct strv *names)
{
	static const char *const lists[] = { "modules.builtin", "modules.order" };
	AUTO_STRV struct strv lines = { 0 };

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		AUTO_FREE char *text = file_text("%s/%s", modules, lists[i]);

		strv_split(&lines, text ? text : "", "\n");
	}
	for (size_t i = 0; i < lines.count; i++) {
		char *name = basename(lines.items[i]);

		if (!text_starts(lines.items[i], "block/") &&
		    !text_starts(lines.items[i], "kernel/block/"))
			continue;
		*(strstr(name, "-iosched") ?: strchrnul(name, '.')) = '\0';
		if (!text_names_any(name, "bsg t10-pi"))
			strv_add_once(names, name);
	}
}

void tunables_list_schedulers(struct strv *names)
{
	AUTO_STRV struct strv queues = { 0 };
	struct utsname kernel = { 0 };
	AUTO_FREE char *modules = NULL;

	uname(&kernel);
	modules = sys_path("/lib/modules/%s", kernel.release);
	strv_add_once(names, "none");
	sys_find(&queues, "/sys/block/*/queue");
	for (size_t i = 0; i < queues.count; i++)
		add_loaded_schedulers(queues.items[i], names);
	add_scheduler_modules(modules, names);
}

/* These lists may be incomplete, so a usual name is left for the kernel itself to refuse. */
static int check_listed(const char *name, const struct strv *names, struct error *err)
{
	if (names->count == 1 || strv_has(names, name) || text_names_any(name, USUAL_SCHEDULERS))
		return 0;
	error_set(err, "the kernel has no scheduler \"%s\"", name);
	return fail_with_choices(err, name, names);
}

int tunables_check_own_scheduler(const char *name, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	tunables_list_schedulers(&names);
	return check_listed(name, &names, err);
}

int tunables_check_scheduler(const char *name, const char *modules, struct error *err)
{
	AUTO_STRV struct strv names = { 0 };

	strv_add(&names, "none");
	if (modules)
		add_scheduler_modules(modules, &names);
	return check_listed(name, &names, err);
}

static int save_side_effects(const char *key, const char *queue, struct undo *undo,
			     struct error *err)
{
	AUTO_STRV struct strv keys = { 0 };

	if (tunable_cancelled_by(key))
		strv_add(&keys, tunable_cancelled_by(key));
	for (size_t i = 0; tunable_is_of_queue(key) && i < COUNT_OF(reset_by_others); i++)
		strv_addf(&keys, QUEUE "%s", reset_by_others[i]);
	if (text_is(key, KEY_SCHEDULER))
		add_folder(queue, SCHEDULER_FOLDER, &keys);
	for (size_t i = 0; i < keys.count; i++) {
		AUTO_FREE char *path = path_of(keys.items[i], queue);

		if (undo_save(undo, path, err))
			return -1;
	}
	return 0;
}

static int write_value(const char *key, const char *value, const char *queue, struct error *err)
{
	AUTO_FREE char *path = path_of(key, queue);
	AUTO_FREE char *text = xstrdup(value);
	uint64_t bytes;

	if (is_size(key) && parse_size(value, &bytes, err) == 0)
		text_replace(&text, xprintf("%" PRIu64, bytes));
	if (text_is(key, KEY_IO_COST))
		text_replace(&text,
			     xprintf("%s%s wpct=90.00 wlat=%s",
				     io_cost_line(queue, !text_is(value, "0")), value, value));
	return file_poke(path, text, err);
}

int tunable_set(const char *key, const char *value, const char *queue, struct undo *undo,
		struct error *err)
{
	AUTO_FREE char *path = path_of(key, queue);
	AUTO_STRV struct strv choices = { 0 };

	if (!is_writable(path) && text_is(key, KEY_IO_COST))
		return fail(err, "the kernel lacks BLK_CGROUP_IOCOST");
	if (!is_writable(path)) {
		tunables_list(tunable_is_of_queue(key) ? queue : NULL, &choices);
		error_set(err, "the kernel has no such setting here");
		return fail_with_choices(err, key, &choices);
	}
	if (text_is(tunable_read(key, queue), value))
		return 0;
	if (save_side_effects(key, queue, undo, err) || undo_save(undo, path, err))
		return -1;
	/* The kernel loads a scheduler's module itself. */
	if (write_value(key, value, queue, err) == 0) {
		if (text_is(tunable_read(key, queue), value))
			return 0;
		error_set(err, "the kernel does not take it: it reads back as %s",
			  tunable_read(key, queue));
	}
	if (!text_is(key, KEY_SCHEDULER))
		return -1;
	add_loaded_schedulers(queue, &choices);
	if (strv_has(&choices, value))
		return -1;
	error_set(err, "the kernel has no such scheduler for this disk");
	return fail_with_choices(err, value, &choices);
}
