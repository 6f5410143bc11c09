#include "harness/sys/kmsg.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syslog.h>
#include <unistd.h>

#include "lib/fs/file.h"
#include "lib/util/text.h"

#define MOST_LINES 80

int kmsg_open(void)
{
	const int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		lseek(fd, 0, SEEK_END);
	return fd;
}

/* Warnings are known by their words, since reiserfs uses that log level at every mount. */
static bool has_sign_of_trouble(const char *text)
{
	static const char *const signs[] = {
		"WARNING:",
		"BUG:",
		"BUG at",
		"Oops",
		"general protection",
		"Kernel panic",
		"Call Trace:",
		"oom-killer",
		"allocation failure",
		"blocked for more than",
		"detected stall",
		"Hardware Error",
	};

	/* The kernel logs the crashes of users' programs in some of the same words. */
	if (text_starts(text, "traps: ") || strstr(text, "]: segfault at "))
		return false;
	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (strstr(text, signs[i]))
			return true;
	return false;
}

/* What filesystems say when they find damage or give up. */
static bool has_sign_of_failure(const char *text)
{
	return g_regex_match_simple(
		"EXT4-fs error|EXT4-fs \\(.*(panic forced|Remounting filesystem)|"
		"EXT2-fs \\(.*error: ext2_|Aborting journal on|"
		"XFS \\(.*([Cc]orrupt|CRC error|[Ss]hut(ting)? down)|"
		"BTRFS:? (error|critical).*(errno=|corrupt|verify failed|abort)|"
		"F2FS-fs \\(.*(fsck|[Cc]orrupt|[Ii]nconsistent)|"
		"ERROR: \\(device |JFS \\(device .*panic|"
		"REISERFS (error|abort|panic)|BUG at fs/",
		text, 0, 0);
}

/* mkfs asks for zeroing and discards. Where an image lacks them, the kernel writes the zeros. */
static bool is_harmless(const char *text)
{
	return strstr(text, "operation not supported error") &&
	       (strstr(text, "(WRITE_ZEROES)") || strstr(text, "(DISCARD)"));
}

char *kmsg_parse(const char *record, bool *trouble)
{
	const char *semicolon = strchr(record, ';');
	const char *start = semicolon ? semicolon + 1 : "";
	char *text = must(strndup(start, strcspn(start, "\n")));

	*trouble =
		(semicolon && LOG_PRI(strtol(record, NULL, 10)) <= LOG_ERR && !is_harmless(text)) ||
		has_sign_of_trouble(text);
	return text;
}

/* A stack frame looks like " ext4_sync_file+0x1a2/0x3b0". */
static bool is_stack_frame(const char *text)
{
	const char *offset = strstr(text, "+0x");

	return offset && text_starts(offset + 3 + strspn(offset + 3, "0123456789abcdef"), "/0x");
}

/* Keeps only trouble and its stack: the log is for root alone, and the rest is others' business. */
static void collect(struct strv *lines, const char *text, bool trouble)
{
	if ((trouble || (lines->count && is_stack_frame(text))) && lines->count < MOST_LINES)
		strv_add(lines, text);
}

static char *trouble_in(const char *text, bool from_first_line)
{
	AUTO_STRV struct strv all = { 0 };
	AUTO_STRV struct strv lines = { 0 };

	strv_split(&all, text, "\r\n");
	for (size_t i = 0; i < all.count; i++)
		collect(&lines, all.items[i],
			(from_first_line && !i) || has_sign_of_trouble(all.items[i]) ||
				has_sign_of_failure(all.items[i]));
	return lines.count ? strv_join(&lines, "\n") : NULL;
}

char *kmsg_trouble_in(const char *console)
{
	return trouble_in(console, false);
}

char *kmsg_trouble_alone(const char *recorded)
{
	char *trouble = trouble_in(recorded, true);

	return trouble ? trouble : xstrdup("");
}

void kmsg_read(int fd, struct strv *lines)
{
	char record[8192];
	ssize_t got;

	/* EPIPE says that older records were overwritten; the next read goes on from there. */
	while ((got = read(fd, record, sizeof(record) - 1)) > 0 || (got < 0 && errno == EPIPE)) {
		AUTO_FREE char *text = NULL;
		bool trouble;

		record[got > 0 ? got : 0] = '\0';
		text = kmsg_parse(record, &trouble);
		if (trouble || (lines->count && is_stack_frame(text)))
			strv_add(lines, text);
	}
}

/* Names match as whole words: "loop1" is in "jbd2/loop1-8", but not in "loop10". */
static bool names_any(const char *text, const struct strv *names)
{
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i];

		for (const char *at = text; *name && (at = strcasestr(at, name)); at++)
			if ((at == text || !isalnum((unsigned char)at[-1])) &&
			    !isalnum((unsigned char)at[strlen(name)]))
				return true;
	}
	return false;
}

char *kmsg_filesystem_failure(const char *log, const char *device)
{
	AUTO_STRV struct strv lines = { 0 };
	AUTO_STRV struct strv names = { 0 };

	strv_split(&lines, log ? log : "", "\n");
	strv_split(&names, device, " ");
	for (size_t i = 0; i < lines.count; i++)
		if (has_sign_of_failure(lines.items[i]) &&
		    (!names.count || names_any(lines.items[i], &names)))
			return xstrdup(lines.items[i]);
	return NULL;
}

static bool is_backtrace(const char *text)
{
	return strstr(text, "Call Trace:") || (is_stack_frame(text) && !has_sign_of_trouble(text));
}

char *kmsg_take(struct strv *lines, const struct strv *names, bool unplaced)
{
	AUTO_STRV struct strv devices = { 0 };
	AUTO_STRV struct strv taken = { 0 };
	struct strv rest = { 0 };
	bool ours = unplaced;

	directory_names("/sys/class/block", &devices);
	for (size_t i = 0; i < lines->count; i++) {
		const char *text = lines->items[i];

		/* A backtrace belongs to the message before it. */
		if (!is_backtrace(text))
			ours = !names || names_any(text, names) ||
			       (unplaced && has_sign_of_trouble(text) &&
				!names_any(text, &devices));
		if (ours)
			collect(&taken, text, true);
		else
			strv_add(&rest, text);
	}
	strv_free(lines);
	*lines = rest;
	return taken.count ? strv_join(&taken, "\n") : NULL;
}
