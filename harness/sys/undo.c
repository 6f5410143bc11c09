#include "harness/sys/undo.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/sys/loop.h"
#include "harness/sys/owner.h"
#include "lib/fs/file.h"
#include "lib/fs/pagecache.h"
#include "lib/util/map.h"
#include "lib/util/text.h"

#define RECORD_SUFFIX "-settings"
#define LOOP_IN_SYS "/sys/devices/virtual/block/loop"

/* The fields of a line, with tabs between them. */
enum {
	STAMP,
	PATH,
	VALUE,
	FIELDS
};

/* Where records may lie. TMPDIR is not among these, since the next run may not share it. */
static const char *const record_directories[] = { "/run", "/dev/shm", "/tmp" };

char *undo_current_value(const char *path)
{
	char *text = file_text("%s", path);
	const char *open = text ? strchr(text, '[') : NULL;

	if (open)
		text_replace(&text, must(strndup(open + 1, strcspn(open + 1, "]"))));
	return text;
}

/* A value is not put back after a reboot, or on another disk that has taken the name. */
static const char *stamp_of(const char *path)
{
	AUTO_FREE char *boot = file_text("/proc/sys/kernel/random/boot_id");
	const char *queue = strstr(path, "/queue/");

	return intern_printf("%s/%" PRId64, boot ? boot : "",
			     queue ? file_number("%.*s/diskseq", (int)(queue - path), path) : 0);
}

char *undo_new_record(void)
{
	AUTO_FREE char *name = owner_new_name();
	AUTO_FREE char *directory = NULL;

	for (size_t i = 0;
	     i < COUNT_OF(record_directories) && (!directory || access(directory, W_OK | X_OK));
	     i++)
		text_replace(&directory, sys_path("%s", record_directories[i]));
	return xprintf("%s/%s" RECORD_SUFFIX, directory, name);
}

static int append(const struct undo *undo, const char *line, struct error *err)
{
	const int creating = undo->lines.count ? 0 : O_CREAT | O_EXCL;
	AUTO_CLOSE int fd = open(undo->record, O_WRONLY | O_APPEND | O_CLOEXEC | creating, 0600);
	AUTO_FREE char *ended = xprintf("%s\n", line);

	if (fd < 0 || fd_write_all(fd, ended, strlen(ended)))
		return fail_errno(err, "cannot note the earlier value in %s", undo->record);
	return 0;
}

int undo_save(struct undo *undo, const char *path, struct error *err)
{
	AUTO_FREE char *value = undo_current_value(path);
	AUTO_FREE char *line = value ? xprintf("%s\t%s\t%s", stamp_of(path), path, value) : NULL;

	if (line && undo->record && append(undo, line, err))
		return -1;
	if (line)
		strv_add(&undo->lines, line);
	return 0;
}

/* Whatever a record says, no other file is written. */
static bool is_setting(const char *path)
{
	AUTO_FREE char *vm = sys_path(VM_DIRECTORY);
	AUTO_FREE char *devices = sys_path("/sys/devices");
	const bool of_disk = strstr(path, "/queue/") || text_ends(path, "/read_ahead_kb");

	return !strstr(path, "/..") &&
	       (path_is_within(path, vm) || (path_is_within(path, devices) && of_disk));
}

/* The kernel hardly reclaims memory for a scheduler's requests, and a load has filled it. */
static int write_setting(const char *path, const char *value, struct error *err)
{
	if (file_poke(path, value, err) == 0)
		return 0;
	return errno != ENOMEM || pagecache_drop_clean(IGNORED_ERROR) ? -1 :
									file_poke(path, value, err);
}

/*
 * Puts back a line's value, unless its file is among those `seen`, which may be NULL. A file that
 * is gone belonged to a scheduler that is no longer in use.
 */
static int put_back(const char *line, struct map *seen, struct error *err)
{
	AUTO_STRV struct strv fields = { 0 };
	AUTO_FREE char *now = NULL;

	strv_split(&fields, line, "\t");
	if (fields.count != FIELDS || !is_setting(fields.items[PATH]) ||
	    !text_is(stamp_of(fields.items[PATH]), fields.items[STAMP]))
		return 0;
	if (seen && !map_add(seen, fields.items[PATH]))
		return 0;
	now = undo_current_value(fields.items[PATH]);
	if (now && !text_is(now, fields.items[VALUE]) &&
	    write_setting(fields.items[PATH], fields.items[VALUE], err))
		return fail_within(err, "the earlier value, %s, is not back", fields.items[VALUE]);
	return 0;
}

/*
 * The changes are taken back in reverse. Since one setting may reset or bar another, only a second
 * pass, with each file's first value, has to succeed.
 */
static int put_all_back(const struct strv *lines, struct error *err)
{
	AUTO_MAP struct map seen = { 0 };
	int result = 0;

	for (size_t i = lines->count; i--;)
		put_back(lines->items[i], NULL, IGNORED_ERROR);
	for (size_t i = 0; i < lines->count; i++)
		if (put_back(lines->items[i], &seen, FIRST_ERROR(result, err)))
			result = -1;
	return result;
}

int undo_restore(struct undo *undo, struct error *err)
{
	const int result = put_all_back(&undo->lines, err);

	if (undo->record && result)
		error_append(err, "; the earlier values are in %s", undo->record);
	else if (undo->record)
		unlink(undo->record);
	strv_free(&undo->lines);
	text_replace(&undo->record, NULL);
	return result;
}

static bool is_own_file(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0 && S_ISREG(st.st_mode) && st.st_uid == geteuid();
}

void undo_find_abandoned(struct strv *records)
{
	for (size_t i = 0; i < COUNT_OF(record_directories); i++) {
		AUTO_FREE char *directory = sys_path("%s", record_directories[i]);
		AUTO_STRV struct strv names = { 0 };

		directory_names(directory, &names);
		for (size_t k = 0; k < names.count; k++) {
			AUTO_FREE char *path = xprintf("%s/%s", directory, names.items[k]);

			if (text_ends(path, RECORD_SUFFIX) &&
			    owner_of(names.items[k]) == OWNER_DEAD && is_own_file(path))
				strv_add(records, path);
		}
	}
}

/* A loop device that was detached counts as another disk, but keeps some of its settings. */
static void reset_detached_loops(const struct strv *lines)
{
	const char *boot = text_before(stamp_of(""), "/");
	AUTO_STRV struct strv devices = { 0 };

	for (size_t i = 0; i < lines->count; i++) {
		const char *found = strstr(lines->items[i], LOOP_IN_SYS);
		const long number = found ? strtol(found + strlen(LOOP_IN_SYS), NULL, 10) : 0;
		AUTO_FREE char *device = xprintf("/dev/loop%ld", number);

		if (found && text_starts(lines->items[i], boot) &&
		    !file_exists(LOOP_IN_SYS "%ld/loop", number))
			strv_add_once(&devices, device);
	}
	for (size_t i = 0; i < devices.count; i++)
		loop_reset(devices.items[i], IGNORED_ERROR);
}

int undo_replay(const char *record, struct error *err)
{
	AUTO_FREE char *text = is_own_file(record) ? file_text("%s", record) : NULL;
	struct undo undo = { .record = text ? xstrdup(record) : NULL };

	strv_split(&undo.lines, text ? text : "", "\n");
	reset_detached_loops(&undo.lines);
	return undo_restore(&undo, err);
}
