/* The cache's copy of a kernel's source. The user's tree is only read. */
#include "harness/engine/source.h"

#include <fnmatch.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/fs/unpack.h"
#include "lib/util/program.h"
#include "lib/util/text.h"

#define SHA1_DIGITS 40

/*
 * These directories are over half of Linux 6.1's bytes. Their Kconfig files and Makefiles stay,
 * since all of those are read.
 */
static const char *const unused[] = {
	"Documentation/devicetree/*",
	"Documentation/*.rst",
	"arch/*/boot/dts/*.dts*",
	"drivers/gpu/drm/*/*.[ch]",
	"drivers/media/*.[ch]",
	"drivers/net/ethernet/*.[ch]",
	"drivers/net/wireless/*.[ch]",
	"drivers/scsi/*/*.[ch]",
	"drivers/staging/*.[ch]",
	"sound/*.[ch]",
	"tools/perf/*",
	"tools/testing/*.[ch]",
};

/* Runs git on the copy, with a repository and an index of its own, and no user's configuration. */
static int git(const char *work, const char *words, const struct strv *more, struct error *err)
{
	AUTO_FREE char *copy = xprintf("%s/linux", work);
	AUTO_INVOCATION struct invocation call = { .dir = copy };

	strv_split(&call.env, "GIT_DIR=../git GIT_WORK_TREE=. GIT_CONFIG_NOSYSTEM=1 LC_ALL=C", " ");
	strv_split(&call.args, "git -c checkout.workers=0", " ");
	strv_split(&call.args, words, " ");
	if (more)
		strv_extend(&call.args, more);
	return program_run(&call, err);
}

/* A file that is as it should be keeps its time. */
static int write_change(const char *copy, const struct changed_file *file, struct error *err)
{
	AUTO_FREE char *path = xprintf("%s/%s", copy, file->path);
	AUTO_FREE char *parent = path_parent(path);
	AUTO_FREE char *real_parent = NULL;
	AUTO_FREE char *bytes = NULL;
	struct stat st;
	size_t size;

	if (!file->mode)
		return 0;
	if (lstat(path, &st) == 0 && (st.st_mode & (S_IFMT | S_IXUSR)) == file->mode &&
	    S_ISREG(st.st_mode) && g_file_get_contents(path, &bytes, &size, NULL) &&
	    size == file->size && memcmp(bytes, file->bytes, size) == 0)
		return 0;
	g_mkdir_with_parents(parent, 0755);
	real_parent = path_resolve(parent, err);
	if (!real_parent || !path_is_within(real_parent, copy))
		return fail(err, "cannot copy %s, whose directory was a link or a file; commit it",
			    file->path);
	if (unlink(path) && tree_remove(path, NULL, err))
		return -1;
	if (S_ISLNK(file->mode) ?
		    symlink(file->bytes, path) :
		    !g_file_set_contents_full(path, file->bytes, (gssize)file->size,
					      G_FILE_SET_CONTENTS_NONE,
					      file->mode & S_IXUSR ? 0755 : 0644, NULL))
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

/* The index takes the changes without their contents, so git writes no object anywhere. */
static int apply_changes(const struct kernel_source *source, const char *work, struct error *err)
{
	AUTO_FREE char *copy = path_resolve(intern_printf("%s/linux", work), err);
	AUTO_STRV struct strv written = { 0 };
	AUTO_STRV struct strv deleted = { 0 };

	for (size_t i = 0; i < source->change_count; i++) {
		if (!copy || write_change(copy, &source->changes[i], err))
			return -1;
		strv_add(source->changes[i].mode ? &written : &deleted, source->changes[i].path);
	}
	if (deleted.count && git(work, "update-index --force-remove --", &deleted, err))
		return -1;
	return written.count ?
		       git(work, "update-index --add --replace --info-only --", &written, err) :
		       0;
}

static int update_from_git(const struct kernel_source *source, const char *work, bool whole,
			   struct error *err)
{
	const char *alternates = intern_printf("%s/git/objects/info/alternates", work);
	AUTO_STRV struct strv excluded = { 0 };

	/* Whoever has the directory's lock is git's only user, so a lock file is a killed git's. */
	unlink(intern_printf("%s/git/index.lock", work));
	g_mkdir_with_parents(intern_printf("%s/linux", work), 0755);
	if (file_number("%s/git/ready", work) != 1 &&
	    (tree_remove(intern_printf("%s/git", work), NULL, err) ||
	     git(work,
		 strlen(source->tree) == SHA1_DIGITS ? "init -q --template=" :
						       "init -q --template= --object-format=sha256",
		 NULL, err) ||
	     file_create(alternates, source->path, err) ||
	     file_create(intern_printf("%s/git/ready", work), "1\n", err)))
		return -1;
	for (size_t i = 0; !whole && i < COUNT_OF(unused); i++)
		strv_addf(&excluded, ":!%s", unused[i]);
	if (git(work, intern_printf("read-tree --reset %s", source->tree), NULL, err) ||
	    apply_changes(source, work, err) ||
	    git(work, "update-index -q --ignore-missing --refresh", NULL, err) ||
	    git(work, "checkout -q -- .", &excluded, err))
		return -1;
	return git(work, "clean -qffdx -e /" OBJECTS_PREFIX "*", NULL, err);
}

/* Kbuild refuses a source that was built in place. The path may start with a top directory. */
static bool is_output(const char *path)
{
	return fnmatch("?(*/)@(.config|.git/*|include/@(config|generated)?(/*))", path,
		       FNM_EXTMATCH) == 0;
}

static bool is_output_or_unused(const char *path)
{
	const char *slash = strchr(path, '/');

	for (size_t i = 0; slash && i < COUNT_OF(unused); i++)
		if (fnmatch(unused[i], slash + 1, 0) == 0)
			return true;
	return is_output(path);
}

/* A tarball has the tree either at its top or in one directory. */
static int unpack_once(const struct kernel_source *source, const char *work, bool whole,
		       struct error *err)
{
	AUTO_FREE char *copy = xprintf("%s/linux", work);
	AUTO_FREE char *draft = xprintf("%s/unpacked", work);
	AUTO_STRV struct strv tops = { 0 };

	if (file_exists("%s", copy))
		return 0;
	if (tree_remove(draft, NULL, err) ||
	    unpack_part(source->path, draft, whole ? is_output : is_output_or_unused, err))
		return -1;
	strv_add(&tops, "");
	directory_names(draft, &tops);
	for (size_t i = 0; i < tops.count; i++) {
		AUTO_FREE char *top = xprintf("%s/%s", draft, tops.items[i]);
		struct stat st;

		if (lstat(top, &st) == 0 && S_ISDIR(st.st_mode) && file_exists("%s/Kconfig", top))
			return rename(top, copy) ? fail_errno(err, "cannot rename %s", top) : 0;
	}
	tree_remove(draft, NULL, err);
	return fail(err, "%s holds no kernel tree: it has no Kconfig at its top", source->path);
}

int checkout_update(const struct kernel_source *source, const char *work, bool whole,
		    struct error *err)
{
	return (*source->tree ? update_from_git : unpack_once)(source, work, whole, err);
}
