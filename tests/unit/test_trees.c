/* Generating, copying, archiving and removing file trees, checked against the system's tools. */
#include "kernels/jobs.h"
#include "tests/unit/support.h"

#include "lib/fs/file.h"
#include "lib/fs/pack.h"
#include "lib/fs/unpack.h"
#include "lib/util/units.h"
#include "lib/workload/source.h"

#define VARIED_TREE                                                                    \
	"mkdir -p a/deep/er a/empty; seq 90000 >a/deep/er/big; : >a/zero;"             \
	"printf x >'a/odd name'; printf y >a/run; chmod 755 a/run; ln -s deep a/link;" \
	"printf z >a/deep/$(printf %0200d 1); printf w >a/$(printf 'caf\\351');"       \
	"touch -d '2003-02-18 12:00:00' a/zero"

#define SAME_AS_A(copy)                                                                        \
	"diff -r --no-dereference a " copy "; test -x " copy "/run; test ! " copy "/zero -nt " \
	"a/zero"

TEST(a_copy_equals_its_original)
{
	struct error err;

	shell(VARIED_TREE);
	assert_succeeds(tree_copy("a", "b", &err));
	shell(SAME_AS_A("b"));
}

TEST(a_copy_inside_its_original_leaves_itself_out)
{
	struct error err;

	shell("mkdir -p a/.git a/" SCRATCH_PREFIX "x; touch a/file a/.git/HEAD");
	assert_succeeds(tree_copy("a", "a/" SCRATCH_PREFIX "x/copy", &err));
	shell("test \"$(ls -A a/" SCRATCH_PREFIX "x/copy)\" = file");
}

TEST(tar_reads_what_we_pack)
{
	struct error err;

	shell(VARIED_TREE);
	assert_succeeds(pack_tree("a", "a.tar", &plain_io, &err));
	shell("mkdir b; tar -xf a.tar -C b;" SAME_AS_A("b"));
}

/* After its header, each size leaves the data or its padding at or near the end of a block. */
TEST(files_are_packed_whole_across_the_ends_of_blocks)
{
	static const int offsets[] = { -1536, -1025, -1024, -513, -512, -511, 0, 1 };
	struct error err;

	for (size_t blocks = 1; blocks <= 2; blocks++) {
		for (size_t i = 0; i < COUNT_OF(offsets); i++) {
			AUTO_FREE char *make =
				xprintf("rm -rf a b c; mkdir a b; head -c %d /dev/urandom >a/file",
					(int)(blocks * STREAM_BUFFER_BYTES) + offsets[i]);

			shell(make);
			assert_succeeds(pack_tree("a", "a.tar", &plain_io, &err));
			assert_succeeds(pack_zip("a", "a.zip", &err));
			assert_succeeds(unpack_zip("a.zip", "c", &err));
			shell("tar -xf a.tar -C b; diff -r a b; diff -r a c");
		}
	}
}

TEST(an_entry_takes_nothing_from_the_one_before_it)
{
	struct error err;

	shell("mkdir a; for i in $(seq 20); do echo $i >a/f$i; ln -s nowhere a/l$i; done;"
	      "touch -h -d '2003-02-18 12:00:00' a/l*");
	assert_succeeds(pack_tree("a", "a.tar", &plain_io, &err));
	shell("test $(grep -ao nowhere a.tar | wc -l) = 20;"
	      "test $(tar -tvf a.tar | grep -c '^l.* 2003-02-18 ') = 20");
}

TEST(a_full_device_fails_the_packing)
{
	struct error err;

	shell("mkdir a; echo x >a/file");
	assert_fails_with(pack_tree("a", "/dev/full", &plain_io, &err), "No space left");
	shell("seq 90000 >a/file");
	assert_fails_with(pack_tree("a", "/dev/full", &plain_io, &err), "No space left");
}

TEST(we_unpack_what_tar_packs)
{
	struct error err;

	shell(VARIED_TREE "; ln a/run a/deep/hard; truncate -s 1M a/hole; tar -Sczf a.tgz -C a .");
	assert_succeeds(unpack_tree("a.tgz", "b", &plain_io, &err));
	shell(SAME_AS_A("b") "; test b/run -ef b/deep/hard");
	assert_succeeds(unpack_decompress("a.tgz", "a.tar", &err));
	shell("gzip -dc a.tgz | cmp - a.tar");
}

TEST(directories_and_links_get_their_times_back)
{
	struct error err;

	shell(VARIED_TREE "; mkdir a/deeper; touch a/deeper/file; n=1000000000;"
			  "for name in deep deep/er deeper empty link; do touch -h -d @$((n += 7)) "
			  "a/$name; done;"
			  "tar --sort=name -cf theirs.tar -C a .");
	assert_succeeds(pack_tree("a", "ours.tar", &plain_io, &err));
	assert_succeeds(unpack_tree("theirs.tar", "b", &plain_io, &err));
	assert_succeeds(unpack_tree("ours.tar", "c", &plain_io, &err));
	shell("for tree in a b c; do find $tree -mindepth 1 -printf '%Ts %P\\n' | sort "
	      ">$tree.times;"
	      "done; grep -qx '1000000007 deep' b.times; cmp a.times b.times; cmp a.times c.times");
}

TEST(an_archive_cannot_write_outside_its_root)
{
	struct error err;

	shell("mkdir outside in; echo mine >outside/file; ln -s \"$PWD/outside\" in/link;"
	      "ln -s \"$PWD/outside/file\" in/name; echo theirs >evil;"
	      "tar -cPf up.tar --transform s,evil,../outside/file, evil;"
	      "tar -cf via.tar -C in link; tar -rf via.tar --transform s,evil,link/file, evil;"
	      "mkdir -p d/new; tar -cf dir.tar -C in link; tar -rf dir.tar --transform s,d,link, "
	      "d/new;"
	      "tar -cf over.tar -C in name; tar -rf over.tar --transform s,evil,name, evil;"
	      "tar -cPf root.tar --transform \"s,evil,$PWD/outside/file,\" evil");
	assert_fails_with(unpack_tree("up.tar", "1", &plain_io, &err), "leads out of its tree");
	assert_fails_with(unpack_tree("via.tar", "2", &plain_io, &err), "cannot make link/file");
	assert_fails_with(unpack_tree("dir.tar", "5", &plain_io, &err), "cannot make link/new");
	assert_false(file_exists("outside/new"));
	assert_succeeds(unpack_tree("over.tar", "3", &plain_io, &err));
	assert_succeeds(unpack_tree("root.tar", "4", &plain_io, &err));
	shell("grep -qx mine outside/file; cmp evil 3/name; cmp evil \"4$PWD/outside/file\"");
}

TEST(a_bad_source_is_named)
{
	struct source source;
	struct error err;

	shell("mkdir a empty; seq 90000 >a/file; tar -czf a.tgz a; head -c 9000 a.tgz >cut.tgz");
	assert_succeeds(source_survey(&source, "a.tgz", "file", &err));
	assert_true(source.compressed);
	assert_int_equal(source.tree_size.bytes, 528894);
	assert_fails_with(source_survey(&source, "cut.tgz", NULL, &err), "cut.tgz is damaged");
	assert_fails_with(source_survey(&source, "a/file", NULL, &err), "not a tar archive");
	assert_fails_with(source_survey(&source, "a.tgz", "Kconfig", &err), "has no Kconfig");
	assert_fails_with(source_survey(&source, "empty", NULL, &err), "is empty");
}

TEST(removal_follows_no_link)
{
	struct error err;

	shell("mkdir -p outside a/locked; touch outside/file a/locked/file; chmod 0 a/locked;"
	      "ln -s ../outside a/link; ln -s outside top");
	assert_succeeds(tree_remove("a", NULL, &err));
	assert_fails_with(tree_remove("top", NULL, &err), "cannot remove top");
	assert_false(file_exists("a"));
	assert_true(file_exists("outside/file"));
}

TEST(a_generated_tree_is_what_its_tree_size_says)
{
	const struct source generated = source_generated(9 * MIB);
	const struct tree_size expected = generated.tree_size;
	struct tree_size found;
	struct error err;

	assert_succeeds(source_copy(&generated, "a", 1, &err));
	assert_succeeds(tree_size_of("a", &found, &err));
	assert_memory_equal(&found, &expected, sizeof(found));
	assert_int_equal(found.bytes, 9 * MIB);
	shell("test $(find a -type f -exec cat {} + | xz -0 --lzma2=preset=0,dict=16M | wc -c) "
	      "-ge 9437184");
}

static void prepare_compile(const char *top, uint64_t seed)
{
	AUTO_FREE char *kept = xprintf("%s/" WORKSPACE_KEPT, top);
	AUTO_FREE char *scratch = xprintf("%s/" WORKSPACE_SCRATCH, top);
	const struct workspace space = { .kept = kept,
					 .scratch = scratch,
					 .seed = seed,
					 .values = &(struct param_value){ .number = 0.015 },
					 .make_jobs = 1 };
	struct error err;

	assert_succeeds(directory_make(top, &err) || directory_make(kept, &err) ||
			directory_make(scratch, &err) || compile_job.work.prepare(&space, &err));
}

TEST(the_c_tree_follows_from_its_seed)
{
	prepare_compile("one", 1);
	prepare_compile("same", 1);
	prepare_compile("other", 2);
	shell("diff -r one/kept same/kept; if diff -rq one/kept other/kept >/dev/null; then exit "
	      "1; fi");
	shell("mv one/kept/src a; MAKEFLAGS= make -s -C a; test $(nm a/build/image.o | grep -c ' T "
	      "unit') = 6");
	/* A source file pulls in over a hundred headers, through twelve levels. */
	shell("cc -H -fsyntax-only -Ia/include a/sub0/unit0.c 2>includes;"
	      "grep -q '^\\.\\{12\\} ' includes; test $(sort -u includes | wc -l) -gt 100");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_copy_equals_its_original),
		scratch_test(a_copy_inside_its_original_leaves_itself_out),
		scratch_test(tar_reads_what_we_pack),
		scratch_test(files_are_packed_whole_across_the_ends_of_blocks),
		scratch_test(an_entry_takes_nothing_from_the_one_before_it),
		scratch_test(a_full_device_fails_the_packing),
		scratch_test(we_unpack_what_tar_packs),
		scratch_test(directories_and_links_get_their_times_back),
		scratch_test(an_archive_cannot_write_outside_its_root),
		scratch_test(a_bad_source_is_named),
		scratch_test(removal_follows_no_link),
		scratch_test(a_generated_tree_is_what_its_tree_size_says),
		scratch_test(the_c_tree_follows_from_its_seed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
