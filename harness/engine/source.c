#include "harness/engine/source.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/engine/engine.h"
#include "lib/fs/file.h"
#include "lib/fs/walk.h"
#include "lib/util/digest.h"
#include "lib/util/program.h"
#include "lib/util/text.h"
#include "lib/util/units.h"

#define TARBALL_PATTERN "*.@(tar|tar.*|tgz|txz|tbz2)"
/* Other untracked files, such as results and disk images, are no part of the source. */
#define UNTRACKED_SOURCE "?(*/)@(*.[chS]|*.rs|*.tbl|*.lds|*.inc|Makefile*|Kbuild*|Kconfig*)"
#define UNTRACKED_OUTPUT "?(*/)@(" SCRATCH_PREFIX "*|include/generated|include/config)/*"
#define MOST_CHANGES 10000
#define MOST_CHANGED_BYTES (256 * MIB)

/* A repository's configuration can name programs, so root runs git as the tree's owner. */
static void switch_to_tree_owner(void *arg)
{
	const struct stat *tree = arg;
	const struct passwd *owner = getpwuid(tree->st_uid);

	/* git sets these for a hook, and they would name another repository. */
	unsetenv("GIT_DIR");
	unsetenv("GIT_WORK_TREE");
	unsetenv("GIT_INDEX_FILE");
	setenv("GIT_NO_LAZY_FETCH", "1", 1);
	if (geteuid() != 0 || tree->st_uid == 0)
		return;
	setenv("HOME", owner ? owner->pw_dir : "/nonexistent", 1);
	unsetenv("XDG_CONFIG_HOME");
	if (initgroups(owner ? owner->pw_name : "", owner ? owner->pw_gid : tree->st_gid) ||
	    setgid(owner ? owner->pw_gid : tree->st_gid) || setuid(tree->st_uid))
		_exit(127);
}

char *ask_git(const char *tree, const char *words, const char *last, struct error *err)
{
	AUTO_STRV struct strv args = { 0 };
	AUTO_FREE char *complaint = NULL;
	AUTO_FREE char *output = NULL;
	struct stat st;
	int status = -1;

	strv_split(&args, "git --no-optional-locks -c core.fsmonitor=false", " ");
	strv_split(&args, words, " ");
	if (last)
		strv_add(&args, last);
	if (stat(tree, &st) == 0)
		g_spawn_sync(tree, args.items, NULL, G_SPAWN_SEARCH_PATH, switch_to_tree_owner, &st,
			     &output, &complaint, &status, NULL);
	if (status == 0)
		return g_steal_pointer(&output);
	error_set(err, "git cannot read %s: %s", tree,
		  complaint ? intern_printable(text_before(complaint, "\n")) : "it does not start");
	return NULL;
}

/* The same for an answer of one line, interned. */
static const char *ask_git_line(const char *tree, const char *words, const char *last,
				struct error *err)
{
	char *output = ask_git(tree, words, last, err);

	if (output)
		output[strcspn(output, "\n")] = '\0';
	return output ? text_intern_taken(output) : NULL;
}

static int add_change(struct kernel_source *source, const char *top, const char *path,
		      uint64_t *bytes, struct error *err)
{
	struct changed_file *file = ARRAY_PUSH(source->changes, source->change_count);
	AUTO_FREE char *whole = xprintf("%s/%s", top, path);
	struct stat st;

	file->path = text_intern(path);
	if (lstat(whole, &st) == 0 && (S_ISREG(st.st_mode) || S_ISLNK(st.st_mode))) {
		*bytes += (uint64_t)st.st_size;
		file->mode = st.st_mode & (S_IFMT | S_IXUSR);
		file->size = (size_t)st.st_size;
	}
	if (source->change_count > MOST_CHANGES || *bytes > MOST_CHANGED_BYTES)
		return fail(err, "over %d files or %s are not committed; commit them", MOST_CHANGES,
			    size_exact(MOST_CHANGED_BYTES).text);
	if (S_ISLNK(file->mode))
		file->bytes = g_file_read_link(whole, NULL);
	else if (file->mode)
		g_file_get_contents(whole, &file->bytes, &file->size, NULL);
	if (file->mode && !file->bytes)
		return fail_errno(err, "cannot read %s", whole);
	source->digest = digest_bytes(source->digest, path, strlen(path) + 1);
	source->digest = digest_bytes(source->digest, &file->mode, sizeof(file->mode));
	source->digest = digest_bytes(source->digest, file->bytes, file->size);
	return 0;
}

static int add_changes(struct kernel_source *source, const char *tree, struct error *err)
{
	const char *top = ask_git_line(tree, "rev-parse --show-toplevel", NULL, err);
	AUTO_FREE char *list =
		top ? ask_git(tree, "status --porcelain -z -uall --no-renames --ignore-submodules",
			      NULL, err) :
		      NULL;
	uint64_t bytes = 0;

	/* Each entry is two letters of status, a space, and the path. */
	for (const char *entry = list; entry && *entry; entry += strlen(entry) + 1) {
		const char *path = entry + strlen("XY ");

		if (*entry == '?' && (fnmatch(UNTRACKED_SOURCE, path, FNM_EXTMATCH) != 0 ||
				      fnmatch(UNTRACKED_OUTPUT, path, FNM_EXTMATCH) == 0))
			continue;
		if (add_change(source, top, path, &bytes, err))
			return -1;
		source->changes[source->change_count - 1].untracked = *entry == '?';
	}
	return list ? 0 : -1;
}

/* The release that the commit's Makefile gives; NULL if that is no kernel's. */
static const char *release_of(const char *tree, const char *commit, struct error *err)
{
	AUTO_FREE char *name = xprintf("%s:Makefile", commit);
	AUTO_FREE char *makefile = ask_git(tree, "cat-file blob", name, err);
	const char *version = makefile ? strstr(makefile, "VERSION =") : NULL;
	char parts[3][16];
	int end = 0;

	if (version)
		sscanf(version, "VERSION = %15s PATCHLEVEL = %15s SUBLEVEL = %15s EXTRAVERSION =%n",
		       parts[0], parts[1], parts[2], &end);
	if (!end)
		return NULL;
	return release_at(intern_printf("%s.%s.%s%s", parts[0], parts[1], parts[2],
					text_before(version + end, "\n")));
}

static int read_revision(struct kernel_source *source, const char *tree, const char *revision,
			 struct error *err)
{
	const bool working = text_is(revision, ".");
	AUTO_FREE char *peeled = xprintf("%s^{commit}", working ? "HEAD" : revision);
	const char *release;
	const char *dirty;

	if (program_require("git", "git", err) ||
	    !(source->path = ask_git_line(tree, "rev-parse --path-format=absolute --git-path",
					  "objects", err)))
		return -1;
	source->commit = ask_git_line(tree, "rev-parse --verify --end-of-options", peeled, err);
	if (!source->commit)
		return fail(err, "%s has no commit \"%s\"", tree, working ? "HEAD" : revision);
	release = release_of(tree, source->commit, err);
	if (!release)
		return fail(err, "%s is no kernel tree: its Makefile gives no version", tree);
	source->tree =
		ask_git_line(tree, "log -1 --no-show-signature --format=%T", source->commit, err);
	source->subject =
		ask_git_line(tree, "log -1 --no-show-signature --format=%s", source->commit, err);
	if (!source->tree || !source->subject)
		return -1;
	source->digest = digest_bytes(DIGEST_START, source->tree, strlen(source->tree));
	if (working && add_changes(source, tree, err))
		return -1;
	dirty = source->change_count ? "-dirty" : "";
	source->name = intern_printf("%s-g%.12s%s", release, source->commit, dirty);
	source->commit = intern_printf("%s%s", source->commit, dirty);
	source->subject = *dirty ? "uncommitted changes" : source->subject;
	return 0;
}

static int read_tarball(struct kernel_source *source, const char *given, struct error *err)
{
	AUTO_FREE char *path = path_resolve(given, err);

	if (!path)
		return -1;
	if (!file_is_regular(path))
		return fail(err, "%s is not a tarball", path);
	source->path = text_intern(path);
	source->name = text_intern(basename(path));
	return digest_file(&source->digest, AT_FDCWD, path, err);
}

/* The directory before the first @ that follows one, since a path and a revision may have more. */
static char *tree_in(const char *text, const char **revision)
{
	for (const char *at = text; (at = strchr(at, '@')); at++) {
		AUTO_FREE char *before =
			at == text ? xstrdup(".") : g_strndup(text, (size_t)(at - text));
		AUTO_FREE char *tree = path_with_home(before);

		*revision = at + 1;
		if (file_exists("%s/.", tree))
			return g_steal_pointer(&tree);
	}
	return NULL;
}

bool kernel_source_is_meant(const char *text)
{
	AUTO_FREE char *path = path_with_home(text);
	const char *revision;
	AUTO_FREE char *tree = file_exists("%s", path) ? NULL : tree_in(text, &revision);

	return tree || (file_is_regular(path) && fnmatch(TARBALL_PATTERN, path, FNM_EXTMATCH) == 0);
}

const struct kernel_source *kernel_source_find(const char *text, struct error *err)
{
	/* Every plan of a run builds the same files, however the tree changes meanwhile. */
	static GSList *found;
	const char *revision;
	AUTO_FREE char *tree = file_is_regular(text) ? NULL : tree_in(text, &revision);
	struct kernel_source *source;

	for (const GSList *link = found; link; link = link->next)
		if (text_is(((const struct kernel_source *)link->data)->given, text))
			return link->data;
	source = xcalloc(1, sizeof(*source));
	*source = (struct kernel_source){ "", .digest = DIGEST_START, .tree = "", .commit = "",
					  .subject = "" };
	found = g_slist_prepend(found, source);
	if (tree ? read_revision(source, tree, revision, err) : read_tarball(source, text, err))
		return NULL;
	source->given = text_intern(text);
	return source;
}
