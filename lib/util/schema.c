#include "lib/util/schema.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"
#include "lib/util/units.h"

#define ROUGH_SHARE 0.05

#define AT(type, object, offset) (*(type *)((char *)(object) + (offset)))
#define READ(type, object, offset) (*(type const *)((const char *)(object) + (offset)))

void pairs_add(struct pairs *pairs, const char *name, const char *text)
{
	strv_add(&pairs->names, name);
	strv_add(&pairs->texts, text);
}

struct pairs pairs_parse(const char *text)
{
	struct pairs pairs = { 0 };

	strv_split_trimmed(&pairs.names, text, ",");
	for (size_t i = 0; i < pairs.names.count; i++) {
		char *sign = strchrnul(pairs.names.items[i], '=');

		strv_add(&pairs.texts, *sign ? sign + 1 : "");
		*sign = '\0';
	}
	return pairs;
}

char *pairs_join(const struct pairs *pairs)
{
	AUTO_STRV struct strv given = { 0 };

	for (size_t i = 0; i < pairs->names.count; i++)
		if (*pairs->texts.items[i])
			strv_addf(&given, "%s=%s", pairs->names.items[i], pairs->texts.items[i]);
	return strv_join(&given, ", ");
}

const char *pairs_without(const char *text, const char *prefix)
{
	AUTO_STRV struct strv all = { 0 };
	AUTO_STRV struct strv kept = { 0 };

	strv_split_trimmed(&all, text, ",");
	for (size_t i = 0; i < all.count; i++)
		if (!text_starts(all.items[i], prefix))
			strv_add(&kept, all.items[i]);
	return intern_join(&kept, ", ");
}

const char *pairs_get(const struct pairs *pairs, const char *name)
{
	for (size_t i = 0; i < pairs->names.count; i++)
		if (text_is(pairs->names.items[i], name))
			return pairs->texts.items[i];
	return "";
}

void pairs_free(struct pairs *pairs)
{
	strv_free(&pairs->names);
	strv_free(&pairs->texts);
}

/* An object counts as a list of one. */
static size_t element_count(const struct field *member, const void *object)
{
	if (member->type == FIELD_LIST)
		return READ(size_t, object, member->count_offset);
	return member->type == FIELD_OBJECT;
}

static const void *element(const struct field *member, const void *object, size_t index)
{
	if (member->type == FIELD_OBJECT)
		return (const char *)object + member->offset;
	return READ(char *, object, member->offset) + index * member->schema->size;
}

static void *own_element(const struct field *member, void *object, size_t index)
{
	if (member->type == FIELD_OBJECT)
		return (char *)object + member->offset;
	return AT(char *, object, member->offset) + index * member->schema->size;
}

static uint32_t choice_named(const struct field *member, const char *name)
{
	for (uint32_t i = 0; member->choices[i]; i++)
		if (text_is(member->choices[i], name))
			return i;
	return 0;
}

static void read_pairs(json_t *json, struct pairs *pairs)
{
	const char *name;
	const json_t *value;

	json_object_foreach(json, name, value)
		if (json_is_string(value))
			pairs_add(pairs, name, json_string_value(value));
}

static bool is_none(const struct field *member, const void *object);
static void read_member(const struct field *member, const json_t *json, void *object);

static void *add_element(const struct field *member, void *object)
{
	size_t *count = &AT(size_t, object, member->count_offset);

	AT(void *, object, member->offset) =
		array_grow(AT(void *, object, member->offset), *count, member->schema->size);
	return own_element(member, object, (*count)++);
}

static void read_keyed_list(const struct field *member, json_t *json, void *object)
{
	struct field row = *member->schema->members;
	const json_t *value;

	json_object_foreach(json, row.key, value) {
		void *added = add_element(member, object);

		AT(const char *, added, 0) = text_intern(row.key);
		read_member(&row, json, added);
		if (row.flags & OMIT_NONE && is_none(&row, added))
			AT(size_t, object, member->count_offset)--;
	}
}

static void read_list(const struct field *member, const json_t *list, void *object)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (!json_is_object(json_array_get(list, i)))
			return;
	for (size_t i = 0; i < json_array_size(list); i++)
		schema_read(member->schema, json_array_get(list, i), add_element(member, object));
}

static void read_member(const struct field *member, const json_t *json, void *object)
{
	json_t *value = json_object_get(json, member->key);
	const int64_t counter = json_is_number(value) ? get_counter(json, member->key) : UNKNOWN;
	const size_t at = member->offset;

	switch (member->type) {
	case FIELD_TEXT:
		AT(const char *, object, at) = text_intern(json_string_value(value));
		break;
	case FIELD_OWNED_TEXT:
		AT(char *, object, at) =
			json_string_length(value) ? xstrdup(json_string_value(value)) : NULL;
		break;
	case FIELD_JSON:
		AT(char *, object, at) = packed_json(json_incref(value));
		break;
	case FIELD_FLAG:
		AT(bool, object, at) = json_is_true(value);
		break;
	case FIELD_CHOICE:
		AT(uint32_t, object, at) = choice_named(member, get_text(json, member->key));
		break;
	case FIELD_WHOLE:
		AT(uint32_t, object, at) = (uint32_t)min_i64(max_i64(counter, 0), UINT32_MAX);
		break;
	case FIELD_SIZE:
		AT(uint64_t, object, at) = (uint64_t)max_i64(counter, 0);
		break;
	case FIELD_COUNTER:
	case FIELD_DURATION:
		AT(int64_t, object, at) = counter;
		break;
	case FIELD_NUMBER:
		AT(double, object, at) = get_figure(json, member->key);
		break;
	case FIELD_TEXTS:
		get_texts(json, member->key, &AT(struct strv, object, at));
		break;
	case FIELD_PAIRS:
		read_pairs(value, &AT(struct pairs, object, at));
		break;
	case FIELD_OBJECT:
		schema_read(member->schema, member->flags & INLINED ? json : value,
			    own_element(member, object, 0));
		if (member->flags & MAY_BE_ABSENT)
			AT(bool, object, member->count_offset) = json_is_object(value);
		break;
	case FIELD_LIST:
		if (member->flags & KEYED)
			read_keyed_list(member, value, object);
		else
			read_list(member, value, object);
		break;
	}
}

void schema_read(const struct schema *schema, const json_t *json, void *object)
{
	memset(object, 0, schema->size);
	for (size_t i = 0; i < schema->count; i++)
		read_member(&schema->members[i], json, object);
}

void schema_blank(const struct schema *schema, void *object)
{
	schema_read(schema, NULL, object);
}

void schema_intern_texts(const struct schema *schema, void *object)
{
	for (const struct field *member = schema->members; member < schema->members + schema->count;
	     member++)
		if (member->type == FIELD_TEXT)
			AT(const char *, object, member->offset) =
				text_intern(AT(const char *, object, member->offset));
}

void schema_free(const struct schema *schema, void *object)
{
	for (const struct field *member = schema->members; member < schema->members + schema->count;
	     member++) {
		for (size_t i = 0; i < element_count(member, object); i++)
			schema_free(member->schema, own_element(member, object, i));
		if (member->type == FIELD_LIST || member->type == FIELD_OWNED_TEXT ||
		    member->type == FIELD_JSON)
			free(AT(void *, object, member->offset));
		else if (member->type == FIELD_TEXTS)
			strv_free(&AT(struct strv, object, member->offset));
		else if (member->type == FIELD_PAIRS)
			pairs_free(&AT(struct pairs, object, member->offset));
	}
	memset(object, 0, schema->size);
}

static bool is_none(const struct field *member, const void *object)
{
	const size_t at = member->offset;

	switch (member->type) {
	case FIELD_TEXT:
	case FIELD_OWNED_TEXT:
	case FIELD_JSON:
		return !READ(char *, object, at) || !*READ(char *, object, at);
	case FIELD_FLAG:
		return !READ(bool, object, at);
	case FIELD_CHOICE:
	case FIELD_WHOLE:
		return !READ(uint32_t, object, at);
	case FIELD_SIZE:
		return !READ(uint64_t, object, at);
	case FIELD_COUNTER:
	case FIELD_DURATION:
		return READ(int64_t, object, at) == UNKNOWN;
	case FIELD_NUMBER:
		return !isfinite(READ(double, object, at));
	case FIELD_TEXTS:
		return !READ(struct strv, object, at).count;
	case FIELD_PAIRS:
		return !READ(struct pairs, object, at).names.count;
	case FIELD_LIST:
		return !element_count(member, object);
	case FIELD_OBJECT:
		break;
	}
	if (member->flags & MAY_BE_ABSENT)
		return !READ(bool, object, member->count_offset);
	for (size_t i = 0; i < member->schema->count; i++)
		if (!is_none(&member->schema->members[i], element(member, object, 0)))
			return false;
	return true;
}

static void write_pairs(const struct pairs *pairs, json_t *json)
{
	for (size_t i = 0; i < pairs->names.count; i++)
		put_text(json, text_intern_taken(text_utf8(pairs->names.items[i])),
			 pairs->texts.items[i]);
}

static void write_member(const struct field *member, const void *object, json_t *json)
{
	const bool null = is_none(member, object) && !(member->flags & WRITE_EMPTY);
	const char *key = member->key;
	const size_t at = member->offset;

	switch (member->type) {
	case FIELD_TEXT:
		put_text(json, key, null ? NULL : text_intern(READ(char *, object, at)));
		break;
	case FIELD_OWNED_TEXT:
		put_text(json, key, READ(char *, object, at));
		break;
	case FIELD_JSON:
		json_object_set_new(json, key, json_loads(READ(char *, object, at), 0, NULL));
		break;
	case FIELD_FLAG:
		put_flag(json, key, READ(bool, object, at));
		break;
	case FIELD_CHOICE:
		put_text(json, key, null ? NULL : member->choices[READ(uint32_t, object, at)]);
		break;
	case FIELD_WHOLE:
		put_counter(json, key, null ? UNKNOWN : READ(uint32_t, object, at));
		break;
	case FIELD_SIZE:
		put_counter(json, key, null ? UNKNOWN : (int64_t)READ(uint64_t, object, at));
		break;
	case FIELD_COUNTER:
	case FIELD_DURATION:
		put_counter(json, key, READ(int64_t, object, at));
		break;
	case FIELD_NUMBER:
		put_figure(json, key, READ(double, object, at));
		break;
	case FIELD_TEXTS:
		put_texts(json, key, &READ(struct strv, object, at));
		break;
	case FIELD_PAIRS:
		write_pairs(&READ(struct pairs, object, at), put_object(json, key));
		break;
	case FIELD_OBJECT:
		schema_write(member->schema, element(member, object, 0),
			     member->flags & INLINED ? json : put_object(json, key));
		break;
	case FIELD_LIST:
		json = member->flags & KEYED ? put_object(json, key) : put_array(json, key);
		for (size_t i = 0; i < element_count(member, object); i++) {
			const void *item = element(member, object, i);
			struct field row = *member->schema->members;

			if (member->flags & KEYED) {
				row.key = READ(char *, item, 0);
				write_member(&row, item, json);
			} else {
				schema_write(member->schema, item, append_object(json));
			}
		}
		break;
	}
}

json_t *schema_write(const struct schema *schema, const void *object, json_t *json)
{
	json = json ? json : must(json_object());
	for (const struct field *member = schema->members; member < schema->members + schema->count;
	     member++)
		if (!(member->flags & OMIT_NONE) || !is_none(member, object))
			write_member(member, object, json);
	return json;
}

char *field_text(const struct field *member, const void *object)
{
	const size_t at = member->offset;

	if (is_none(member, object) && member->type != FIELD_FLAG)
		return xstrdup(member->type == FIELD_WHOLE && member->flags & WRITE_EMPTY ? "0" :
											    "");
	switch (member->type) {
	case FIELD_TEXT:
		return text_utf8(READ(char *, object, at));
	case FIELD_FLAG:
		return xstrdup(READ(bool, object, at) ? "true" : "false");
	case FIELD_CHOICE:
		return xstrdup(member->choices[READ(uint32_t, object, at)]);
	case FIELD_WHOLE:
		return xprintf("%" PRIu32, READ(uint32_t, object, at));
	case FIELD_SIZE:
		return xstrdup(size_exact(READ(uint64_t, object, at)).text);
	case FIELD_COUNTER:
		if (member->flags & ROUGH_BYTES)
			return xstrdup(size_about((uint64_t)READ(int64_t, object, at)).text);
		return xprintf("%" PRId64, READ(int64_t, object, at));
	case FIELD_DURATION:
		return xprintf("%.15gs", (double)READ(int64_t, object, at) / 1e9);
	case FIELD_NUMBER:
		return xprintf("%.10g", READ(double, object, at));
	case FIELD_TEXTS:
		return strv_join(&READ(struct strv, object, at), " ");
	default:
		return xstrdup("");
	}
}

void field_add_key(const struct field *member, const void *object, struct strv *key)
{
	for (size_t i = 0; i < element_count(member, object); i++)
		schema_add_key(member->schema, element(member, object, i), IDENTITY_PLACE, key);
	strv_take(key, field_text(member, object));
}

void schema_add_key(const struct schema *schema, const void *object, enum identity least,
		    struct strv *key)
{
	strv_add(key, object ? "{" : "none");
	for (size_t i = 0; object && i < schema->count; i++)
		if (schema->members[i].identity >= least)
			field_add_key(&schema->members[i], object, key);
}

void text_diff(const char *name, const char *key, const char *before, const char *after,
	       struct strv *lines)
{
	AUTO_FREE char *old_text = text_utf8(*before ? before : "none");
	AUTO_FREE char *new_text = text_utf8(*after ? after : "none");
	AUTO_FREE char *line =
		xprintf("%s%s%s: %s -> %s", name, *name ? " " : "", key, old_text, new_text);

	if (!text_is(old_text, new_text))
		strv_add_once(lines, line);
}

void pairs_diff(const char *name, const struct pairs *before, const struct pairs *after,
		struct strv *lines)
{
	const struct strv *const lists[] = { &before->names, &after->names };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (size_t k = 0; k < lists[i]->count; k++)
			text_diff(name, lists[i]->items[k], pairs_get(before, lists[i]->items[k]),
				  pairs_get(after, lists[i]->items[k]), lines);
}

static bool are_close(const struct field *member, const void *before, const void *after)
{
	return member->flags & ROUGH_BYTES && READ(int64_t, before, member->offset) > 0 &&
	       fabs((double)READ(int64_t, after, member->offset) /
			    (double)READ(int64_t, before, member->offset) -
		    1) < ROUGH_SHARE;
}

static void diff_member(const struct field *member, const char *name, const void *before,
			const void *after, uint32_t ignored, struct strv *lines)
{
	const size_t count = element_count(member, before);
	AUTO_FREE char *inner = xprintf("%s%s%s", name, *name ? " " : "", member->key);
	AUTO_FREE char *old_text = field_text(member, before);
	AUTO_FREE char *new_text = field_text(member, after);

	if ((member->flags & MAY_BE_UNKNOWN) && (is_none(member, before) || is_none(member, after)))
		return;
	if (member->type == FIELD_PAIRS)
		pairs_diff(name, &READ(struct pairs, before, member->offset),
			   &READ(struct pairs, after, member->offset), lines);
	else if (count != element_count(member, after))
		strv_addf(lines, "%s: %zu -> %zu", inner, count, element_count(member, after));
	else if (!count && !are_close(member, before, after))
		text_diff(name, member->key, old_text, new_text, lines);
	else
		for (size_t i = 0; i < count; i++)
			schema_diff(member->schema, member->flags & INLINED ? name : inner,
				    element(member, before, i), element(member, after, i), ignored,
				    lines);
}

void schema_diff(const struct schema *schema, const char *name, const void *before,
		 const void *after, uint32_t ignored, struct strv *lines)
{
	for (size_t i = 0; before && after && i < schema->count; i++)
		if (!(schema->members[i].flags & ignored))
			diff_member(&schema->members[i], name, before, after, ignored, lines);
}

/* Rewrites each text that is not empty. `names` are those of pairs, or NULL. */
static void rewrite_list(struct strv *texts, const struct strv *names, enum privacy privacy,
			 text_rewriter *rewrite, void *arg)
{
	for (size_t i = 0; i < texts->count; i++)
		if (*texts->items[i])
			text_replace(&texts->items[i],
				     rewrite(arg, privacy, names ? names->items[i] : NULL,
					     texts->items[i]));
}

void schema_rewrite_texts(const struct schema *schema, void *object, text_rewriter *rewrite,
			  void *arg)
{
	for (const struct field *member = schema->members;
	     object && member < schema->members + schema->count; member++) {
		const size_t at = member->offset;

		for (size_t i = 0; i < element_count(member, object); i++)
			schema_rewrite_texts(member->schema, own_element(member, object, i),
					     rewrite, arg);
		if (member->type == FIELD_TEXT && !is_none(member, object))
			AT(const char *, object, at) = text_intern_taken(
				rewrite(arg, member->privacy, NULL, AT(const char *, object, at)));
		else if (member->type == FIELD_TEXTS)
			rewrite_list(&AT(struct strv, object, at), NULL, member->privacy, rewrite,
				     arg);
		else if (member->type == FIELD_PAIRS)
			rewrite_list(&AT(struct pairs, object, at).texts,
				     &AT(struct pairs, object, at).names, member->privacy, rewrite,
				     arg);
	}
}
