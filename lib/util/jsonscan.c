#include "lib/util/jsonscan.h"

/* With one more, a number might not fit. */
#define MOST_DIGITS 18
#define MOST_COUNTERS 32
#define DEEPEST_NESTING 16

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_plain(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

bool scan_is_plain(const char *text)
{
	while (is_plain(*text))
		text++;
	return !*text;
}

bool scan_text(const char **at, struct span *text)
{
	const char *c = *at;

	if (!scan_char(&c, '"'))
		return false;
	text->start = c;
	while (is_plain(*c))
		c++;
	text->size = (size_t)(c - text->start);
	*at = c;
	return scan_char(at, '"');
}

bool scan_key(const char **at, struct span *key)
{
	return scan_text(at, key) && scan_char(at, ':');
}

/* Returns its end, or NULL. */
static inline const char *skip_counter(const char *start)
{
	const char *c = start + 1;

	if (*start == '0')
		return c;
	if (!is_digit(*start))
		return strncmp(start, "null", strlen("null")) == 0 ? start + strlen("null") : NULL;
	while (is_digit(*c))
		c++;
	return c - start <= MOST_DIGITS ? c : NULL;
}

bool scan_counter(const char **at, int64_t *value)
{
	const char *end = skip_counter(*at);
	int64_t sum = 0;

	if (!end)
		return false;
	for (const char *c = *at; c < end && **at != 'n'; c++)
		sum = 10 * sum + (*c - '0');
	*value = **at == 'n' ? UNKNOWN : sum;
	*at = end;
	return true;
}

static const char *skip_counter_or_array(const char *c)
{
	if (*c != '[')
		return skip_counter(c);
	do
		c = skip_counter(c + 1);
	while (c && *c == ',');
	return c && *c == ']' ? c + 1 : NULL;
}

static bool last_is_new(const struct span *keys, size_t last)
{
	for (size_t i = 0; i < last; i++)
		if (keys[i].size == keys[last].size && *keys[i].start == *keys[last].start &&
		    memcmp(keys[i].start, keys[last].start, keys[i].size) == 0)
			return false;
	return true;
}

bool scan_counters(const char **at, struct span *whole)
{
	struct span keys[MOST_COUNTERS];
	const char *c = *at;

	if (!scan_char(&c, '{'))
		return false;
	for (size_t i = 0; !scan_char(&c, '}'); i++) {
		if (i == MOST_COUNTERS || (i && !scan_char(&c, ',')) || !scan_key(&c, &keys[i]) ||
		    !last_is_new(keys, i))
			return false;
		c = skip_counter_or_array(c);
		if (!c)
			return false;
	}
	*whole = (struct span){ *at, (size_t)(c - *at) };
	*at = c;
	return true;
}

/* From its opening quote to its closing one, or to the end of the text. */
static const char *skip_string(const char *c)
{
	for (c++; *c && *c != '"'; c++)
		if (*c == '\\' && c[1])
			c++;
	return c;
}

/* The size of the value at `start` if it is a valid one, which is left to jansson; or 0. */
static size_t extent(const char *start)
{
	size_t depth = 0;

	for (const char *c = start; *c; c++) {
		if (*c == '"')
			c = skip_string(c);
		else if (*c == '{' || *c == '[')
			depth++;
		else if (!depth && (*c == ',' || *c == '}' || *c == ']'))
			return (size_t)(c - start);
		else if ((*c == '}' || *c == ']') && !--depth)
			return (size_t)(c + 1 - start);
		if (!*c || depth > DEEPEST_NESTING)
			break;
	}
	return 0;
}

static json_t *load(const char *start, size_t size)
{
	return json_loadb(start, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
}

json_t *scan_value(const char **at)
{
	const char *start = *at;

	*at += extent(start);
	return load(start, (size_t)(*at - start));
}

json_t *scan_shared(const char **at, json_t **known)
{
	const char *start = *at;
	const size_t size = extent(start);
	json_t *value = memo_get(*known, start, size);

	*at += size;
	if (value)
		return json_incref(value);
	value = load(start, size);
	return value ? json_incref(memo_put(known, start, size, value)) : NULL;
}

json_t *scan_sharing(const char **at, json_t **known, const char *own_key)
{
	json_auto_t *object = must(json_object());
	struct span key;

	if (!scan_char(at, '{'))
		return NULL;
	while (!scan_char(at, '}')) {
		json_t *value;

		if ((json_object_size(object) && !scan_char(at, ',')) || !scan_key(at, &key) ||
		    json_object_getn(object, key.start, key.size))
			return NULL;
		value = own_key && span_is(key, own_key) ? scan_sharing(at, known, NULL) :
							   scan_shared(at, known);
		if (json_object_setn_new_nocheck(object, key.start, key.size, value))
			return NULL;
	}
	return json_incref(object);
}
