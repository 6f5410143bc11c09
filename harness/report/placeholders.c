#include "harness/report/placeholders.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/fs/walk.h"
#include "lib/util/text.h"

#define DIGITS "0123456789"
#define PATH_ENDS " \t\r\n\"'`,:;=()[]{}<>|"
#define HOME "/home/"
/* What lies beneath one of these, contest has named itself. */
#define OWN_DIRECTORY "/" SCRATCH_PREFIX
/* With these bounds, the time stays linear in the size of any input. */
#define MOST_IRREGULAR_PATHS 1000
#define MOST_PATHS_SEARCHED 1000

static const char *const kind_names[PLACEHOLDER_KINDS] = {
	[PLACEHOLDER_DIR] = "DIR",     [PLACEHOLDER_DEVICE] = "DEVICE",
	[PLACEHOLDER_PATH] = "PATH",   [PLACEHOLDER_HOST] = "HOST",
	[PLACEHOLDER_USER] = "USER",   [PLACEHOLDER_ADDRESS] = "ADDRESS",
	[PLACEHOLDER_VALUE] = "VALUE",
};

const char *placeholders_unnumbered(const char *text)
{
	g_autoptr(GString) copy = g_string_new(text);

	for (size_t i = 0; i < PLACEHOLDER_KINDS; i++) {
		for (char *at = copy->str; (at = strstr(at, kind_names[i]));) {
			at += strlen(kind_names[i]);
			g_string_erase(copy, at - copy->str, (gssize)strspn(at, G_CSET_DIGITS));
		}
	}
	return text_intern(copy->str);
}

void placeholders_free(struct placeholders *known)
{
	g_clear_pointer(&known->paths, g_hash_table_destroy);
	g_clear_pointer(&known->words, g_hash_table_destroy);
	g_clear_pointer(&known->values, g_hash_table_destroy);
	strv_free(&known->irregular_paths);
}

static const char *find(GHashTable *names, const char *real)
{
	return names ? g_hash_table_lookup(names, real) : NULL;
}

static void remember(GHashTable **names, const char *real, const char *name)
{
	if (!*names)
		*names = g_hash_table_new_full(g_str_hash, g_str_equal, free, free);
	g_hash_table_insert(*names, xstrdup(real), xstrdup(name));
}

static void note_if_irregular(struct placeholders *known, const char *path)
{
	if ((*path != '/' || strpbrk(path, PATH_ENDS)) &&
	    known->irregular_paths.count < MOST_IRREGULAR_PATHS)
		strv_add_once(&known->irregular_paths, path);
}

const char *placeholder_of(struct placeholders *known, enum placeholder_kind kind, const char *real)
{
	GHashTable **names = kind <= PLACEHOLDER_PATH  ? &known->paths :
			     kind == PLACEHOLDER_VALUE ? &known->values :
							 &known->words;
	const char *earlier = *real ? find(*names, real) : "";
	const size_t first_label = strcspn(real, ".");
	const char *name;

	if (earlier)
		return earlier;
	name = intern_printf("%s%zu", kind_names[kind], ++known->counts[kind]);
	remember(names, real, name);
	/* Messages often name a host without its domain. */
	if (kind == PLACEHOLDER_HOST && first_label && real[first_label])
		remember(names, intern_printf("%.*s.", (int)first_label, real), name);
	if (names == &known->paths) {
		const char *home = strstr(real, HOME);

		placeholder_of(known, PLACEHOLDER_USER,
			       home ? text_before(home + strlen(HOME), "/") : "");
		note_if_irregular(known, real);
	}
	return name;
}

/* System paths are the same everywhere. No disk is among them, since commands get pasted. */
static bool is_system_path(const char *path)
{
	static const char *const patterns[] = {
		".",	       "/",	      "/usr",	    "/usr/bin/*",
		"/usr/sbin/*", "/usr/lib/*",  "/usr/share", "/usr/include*",
		"/bin/*",      "/sbin/*",     "/lib/*",	    "/usr/src/linux-source-*",
		"/boot/*",     "/proc/*",     "/dev/loop*", "/dev/ubd?",
		"/dev/null",   "/dev/zero",   "/dev/kvm",   "/dev/kmsg",
		"/dev/shm",    "/dev/random", "/dev/fuse",  "/dev/urandom",
	};

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (fnmatch(patterns[i], path, 0) == 0)
			return !strstr(path, "..") && !strstr(path, "/root/");
	return false;
}

/* The placeholder of the one known path that ends so, or NULL. An absolute one must match whole. */
static const char *find_by_end(const struct placeholders *known, const char *relative)
{
	/* It loses any "." and "..", and gains a slash in front. */
	g_autofree char *end = g_canonicalize_filename(relative + text_starts(relative, "~/"), "/");
	const char *found = NULL;
	GHashTableIter paths;
	void *key;
	void *name;

	if (!known->paths || g_hash_table_size(known->paths) > MOST_PATHS_SEARCHED)
		return NULL;
	g_hash_table_iter_init(&paths, known->paths);
	while (g_hash_table_iter_next(&paths, &key, &name)) {
		if (*(const char *)key != '/' ||
		    !(*relative == '/' ? text_is : text_ends)(key, end))
			continue;
		if (found)
			return NULL;
		found = name;
	}
	return found;
}

void placeholder_alias(struct placeholders *known, const char *text, const char *name)
{
	remember(&known->paths, text, name);
}

const char *placeholder_known(const struct placeholders *known, const char *path)
{
	const char *name = find(known->paths, path);

	return name		    ? name :
	       is_system_path(path) ? text_intern(path) :
	       *path		    ? find_by_end(known, path) :
				      NULL;
}

const char *placeholder_of_path(struct placeholders *known, enum placeholder_kind kind,
				const char *path)
{
	const char *name = placeholder_known(known, path);

	if (name && *path != '/' && !is_system_path(path))
		note_if_irregular(known, path);
	return name  ?:
		       placeholder_of(known, text_starts(path, "/dev/") ? PLACEHOLDER_DEVICE : kind,
				      path);
}

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("._-@", c));
}

static size_t without_full_stop(const char *at, size_t length)
{
	while (length && at[length - 1] == '.')
		length--;
	return length;
}

/* A relative path without a slash may be any word, so it counts only in brackets. */
static size_t irregular_length(const struct placeholders *known, const char *at, bool enclosed)
{
	size_t longest = 0;

	for (size_t i = 0; i < known->irregular_paths.count; i++) {
		const char *path = known->irregular_paths.items[i];

		if (*path == *at && text_starts(at, path) && (enclosed || strchr(path, '/')) &&
		    !isalnum((unsigned char)at[strlen(path)]))
			longest = max_u64(longest, strlen(path));
	}
	return longest;
}

/* "MiB/s" holds no path, but "-I/opt" does. */
static size_t path_length(const struct placeholders *known, const char *text, const char *at,
			  bool enclosed)
{
	const bool starts = at == text || !is_in_word(at[-1]) ||
			    (*at == '/' && at - text >= 2 && at[-2] == '-');
	const size_t irregular = starts ? irregular_length(known, at, enclosed) : 0;
	size_t length;

	if (!irregular && !(starts && *at == '/') && !text_starts(at, HOME))
		return 0;
	length = without_full_stop(at, irregular + strcspn(at + irregular, PATH_ENDS));
	return max_u64(irregular, length > 1 ? length : 0);
}

static void put_path(struct placeholders *known, const char *at, size_t length, GString *out)
{
	const char *own = memmem(at, length, OWN_DIRECTORY, strlen(OWN_DIRECTORY));
	const size_t hidden = own ? (size_t)(own - at) : length;
	AUTO_FREE char *path = must(strndup(at, hidden));

	g_string_append(out, placeholder_of_path(known, PLACEHOLDER_PATH, path));
	g_string_append_len(out, at + hidden, (gssize)(length - hidden));
}

static bool is_address(int family, const char *at, size_t length)
{
	AUTO_FREE char *text = must(strndup(at, length));
	struct in6_addr address;

	return strpbrk(text, DIGITS) && inet_pton(family, text, &address) == 1;
}

static size_t address_length(const char *at, size_t word_length)
{
	const char *sign = memchr(at, '@', word_length);
	size_t length = 0;

	if ((sign && sign > at && sign + 1 < at + word_length) ||
	    is_address(AF_INET, at, word_length))
		return word_length;
	while (length < INET6_ADDRSTRLEN &&
	       (isxdigit((unsigned char)at[length]) || at[length] == ':'))
		length++;
	/* The colon of "cannot reach fd00::1: timed out". */
	if (length > 2 && at[length - 1] == ':' && at[length - 2] != ':')
		length--;
	return !isalnum((unsigned char)at[length]) && is_address(AF_INET6, at, length) ? length : 0;
}

/* A host may come with or without its domain; "vm.swappiness" is no host in a domain. */
static const char *find_word(const struct placeholders *known, const char *word)
{
	AUTO_FREE char *dotted = xprintf("%s.", word);
	const char *name = find(known->words, word) ?: find(known->words, dotted);

	if (!name && strchr(word, '.') != strrchr(word, '.'))
		name = find(known->words, text_before(word, "."));
	return name;
}

/* Returns how much of the text it has dealt with. */
static size_t put_word(struct placeholders *known, const char *at, bool with_words, GString *out)
{
	AUTO_FREE char *word = NULL;
	const char *name;
	size_t whole = 0;
	size_t length;
	size_t address;

	while (is_in_word(at[whole]))
		whole++;
	length = without_full_stop(at, whole);
	address = address_length(at, length);
	if (!length && !address) {
		g_string_append_len(out, at, (gssize)max_u64(whole, 1));
		return whole;
	}
	word = must(strndup(at, address ? address : length));
	name = address	  ? placeholder_of(known, PLACEHOLDER_ADDRESS, word) :
	       with_words ? find_word(known, word) :
			    NULL;
	g_string_append(out, name ? name : word);
	return address ? address : length;
}

static const char *with_placeholders(struct placeholders *known, const char *text, bool with_words)
{
	GString *out = g_string_new("");
	bool enclosed = false;

	for (const char *at = text; *at;) {
		const size_t length = path_length(known, text, at, with_words && enclosed);

		enclosed = *at == '(' || (enclosed && *at != ')' && *at != '\n');
		if (length)
			put_path(known, at, length, out);
		at += length ? length : max_u64(put_word(known, at, with_words, out), 1);
	}
	return text_intern_taken(g_string_free(out, false));
}

const char *placeholders_in_value(struct placeholders *known, const char *text)
{
	return with_placeholders(known, text, false);
}

const char *placeholders_in_message(struct placeholders *known, const char *text)
{
	return with_placeholders(known, text, true);
}

/* What follows an option that takes a file, as mkfs has them, unless it is a number or a choice. */
#define FILE_OPTION                                                               \
	"(?:(?<![^ =(])-[djlprz] +|(?:rootdir|dev|device|options|ALLCONFIG)[= ])" \
	"(?!-|(?:[0-9]+\\w?|single|dup|raid\\w*|internal|[A-Z]+[0-9]+)(?![^ ,)]))"
#define WORD "[^\\s=,:'\"()*]"

static gboolean put_relative(const GMatchInfo *match, GString *out, void *known)
{
	g_autofree char *path = g_match_info_fetch(match, 0);

	g_string_append(out, placeholder_of_path(known, PLACEHOLDER_PATH, path));
	return false;
}

const char *placeholders_in_arguments(struct placeholders *known, const char *text)
{
	/* A path in quotes, after such an option, or as a word with a slash or an extension. */
	static const char pattern[] =
		"(?<![^ =])['\"]\\K[^-'\"][^'\"/]*+/[^'\"]*+(?=['\"])|" FILE_OPTION "\\K" WORD
		"++(?!=)|"
		"(?<!" WORD ")(?:-[A-Za-z])?+\\K(?!mkfs\\.|ld\\.|-)(?=" WORD
		"*(?:/|\\.[A-Za-z]))" WORD "++(?!=)";
	static GRegex *regex;
	AUTO_FREE char *relative = NULL;

	if (!regex)
		regex = must(g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
	relative = g_regex_replace_eval(regex, text, -1, 0, 0, put_relative, known, NULL);
	return placeholders_in_value(known, relative ? relative : "");
}

/* A quantity is such as 600, 32k, 4.2 or 50%. */
static bool is_quantity(const char *value)
{
	const char *rest = value + strspn(value, DIGITS);

	if (rest > value && *rest == '.')
		rest += 1 + strspn(rest + 1, DIGITS);
	return rest > value && strlen(rest) <= 1;
}

static bool chooses_behaviour(const char *key, const char *value)
{
	return text_names_any(key, "data data_err errors barrier jqfmt dax compress compress-force "
				   "space_cache discard fatal_errors huge mpol mode alloc_mode "
				   "fsync_mode background_gc compress_algorithm compress_mode "
				   "discard_unit memory compression hash vers proto mountproto sec "
				   "local_lock lookupcache cache trans iocharset nls shortname "
				   "redirect_dir xino") ||
	       text_names_any(value, "on off yes no none auto default always never") ||
	       is_quantity(value);
}

static const char *option_value(struct placeholders *known, const char *key, const char *value)
{
	if (*value == '/')
		return placeholder_of_path(known, PLACEHOLDER_PATH, value);
	if (strstr(key, "addr") || text_is(key, "ip"))
		return placeholder_of(known, PLACEHOLDER_ADDRESS, value);
	if (text_names_any(key, "user username"))
		return placeholder_of(known, PLACEHOLDER_USER, value);
	return chooses_behaviour(key, value) ? placeholders_in_value(known, value) :
					       placeholder_of(known, PLACEHOLDER_VALUE, value);
}

/* A comma within quotes, as in an SELinux context, or after a backslash parts no options. */
static size_t option_length(const char *options)
{
	bool quoted = false;
	size_t i = 0;

	for (; options[i] && (quoted || options[i] != ','); i++) {
		quoted ^= options[i] == '"';
		i += options[i] == '\\' && options[i + 1];
	}
	return i;
}

const char *placeholders_in_mount_options(struct placeholders *known, const char *options)
{
	AUTO_STRV struct strv shown = { 0 };

	for (const char *at = options; *at; at += *at == ',') {
		AUTO_FREE char *key = must(strndup(at, option_length(at)));
		char *sign = strchr(key, '=');

		at += strlen(key);
		if (sign)
			*sign = '\0';
		strv_add(&shown,
			 sign ? intern_printf("%s=%s", key, option_value(known, key, sign + 1)) :
				placeholders_in_value(known, key));
	}
	return intern_join(&shown, ",");
}
