#include "symbol/identity.h"

#include "base/buffer.h"
#include "symbol/demangle.h"
#include "symbol/suffix.h"

struct identity {
	struct ringtap_function function; /* first, so that the public pointer leads back here */
	const char *label;		  /* NULL until its namesakes have been labelled */
	struct identity *earlier;	  /* the namesake that was found before it */
	struct identity *first;
	/* In the first of the namesakes. */
	struct identity *latest;
	uint32_t count;
	bool is_labelled;
};

struct key {
	const struct binary *binary;
	const char *name;
	const char *signature;
	uint64_t variant;
};

/* What a label has besides the name. */
enum detail {
	WITH_PARAMETERS = 1 << 0,
	WITH_FILE = 1 << 1,
	WITH_FOLDERS = 1 << 2,
	WITH_LINE = 1 << 3,
	WITH_NUMBER = 1 << 4,
};

/* In the order of preference. The last tells any namesakes apart. */
static const unsigned label_forms[] = {
	WITH_PARAMETERS,
	WITH_FILE,
	WITH_PARAMETERS | WITH_FILE,
	WITH_PARAMETERS | WITH_FILE | WITH_LINE,
	WITH_PARAMETERS | WITH_FILE | WITH_FOLDERS,
	WITH_PARAMETERS | WITH_FILE | WITH_FOLDERS | WITH_LINE,
	WITH_PARAMETERS | WITH_FILE | WITH_NUMBER,
};

bool describe_symbol(const char *symbol, bool has_suffixes, struct intern_table *texts,
		     struct description *description)
{
	struct suffixes suffixes =
		has_suffixes ? suffixes_of(symbol) : (struct suffixes){ .stem = strlen(symbol) };
	AUTO_FREE char *name = NULL;
	AUTO_FREE char *signature = NULL;
	uint32_t number;

	if (!demangle(symbol, &name) || (name && !demangle_signature(symbol, &signature)) ||
	    !intern(texts, name ?: symbol, name ? strlen(name) : suffixes.stem, &number))
		return false;
	*description = (struct description){ .name = intern_at(texts, number) };
	/*
	 * A Rust function's copies differ in hash and suffix with each crate that makes one. But
	 * the closures of one function differ in nothing else.
	 */
	if (!name || !demangle_is_rust(symbol))
		description->variant = suffixes.variant;
	else if (ends_with(name, "{{closure}}"))
		description->variant = demangle_rust_hash(symbol);
	if (name && demangle_drops_number(symbol))
		description_vary(description, hash_bytes(symbol, suffixes.stem));
	return !signature || (description->signature = intern_text(texts, signature));
}

static struct identity *add_identity(struct identities *identities, const struct key *key)
{
	const struct key shared = { .binary = key->binary, .name = key->name };
	struct identity *identity = arena_allocate(&identities->memory, sizeof(*identity));
	uint32_t number;

	if (!identity || !intern(&identities->keys, &shared, sizeof(shared), &number))
		return NULL;
	struct identity *first = map_pointer(&identities->namesakes, number) ?: identity;

	*identity = (struct identity){ .function = { .name = key->name, .signature = key->name },
				       .first = first };
	if (!map_set_pointer(&identities->namesakes, number, first))
		return NULL;
	identity->earlier = first->latest;
	first->latest = identity;
	first->count++;
	first->is_labelled = false;
	return identity;
}

const struct ringtap_function *identities_find(struct identities *identities,
					       const struct binary *binary,
					       const struct description *from,
					       const char *signature)
{
	const struct key key = { binary, from->name, from->signature, from->variant };
	uint32_t number;

	if (!intern(&identities->keys, &key, sizeof(key), &number) ||
	    !vector_extend(&identities->all, number + (size_t)1))
		return NULL;
	struct identity **identity = &identities->all.items[number];

	if (!*identity && !(*identity = add_identity(identities, &key)))
		return NULL;
	struct ringtap_function *function = &(*identity)->function;

	if (function->signature == function->name)
		function->signature = from->signature ?: signature ?: function->name;
	if (!function->file) {
		function->file = from->file;
		function->line = from->line;
	}
	return function;
}

static void spell_label(const struct ringtap_function *function, unsigned form, uint32_t number,
			struct buffer *label)
{
	label->size = 0;
	buffer_printf(label, "%s", form & WITH_PARAMETERS ? function->signature : function->name);
	if (form & WITH_FILE && function->file) {
		const char *slash = form & WITH_FOLDERS ? NULL : strrchr(function->file, '/');

		buffer_printf(label, " [%s", slash ? slash + 1 : function->file);
		if (form & WITH_LINE && function->line)
			buffer_printf(label, ":%u", function->line);
		buffer_printf(label, "]");
	}
	if (form & WITH_NUMBER)
		buffer_printf(label, " #%u", number);
}

/* Labels all namesakes in one form, and sets `is_labelled` if that tells them apart. */
static bool try_form(struct identities *identities, struct identity *first, unsigned form)
{
	AUTO(buffer_release) struct buffer label = { 0 };
	AUTO(map_release) struct map taken = { 0 };
	uint32_t number = first->count;

	for (struct identity *identity = first->latest; identity; identity = identity->earlier) {
		spell_label(&identity->function, form, number--, &label);
		if (label.failed ||
		    !(identity->label = intern_text(identities->texts, (char *)label.bytes)) ||
		    !map_set_number(&taken, (uintptr_t)identity->label, 1))
			return false;
	}
	first->is_labelled = taken.count == first->count;
	return true;
}

const char *identities_label(struct identities *identities, const struct ringtap_function *function)
{
	const struct identity *identity = (const struct identity *)function;
	struct identity *first = identity->first;

	if (likely(first->count == 1))
		return function->name;
	for (size_t i = 0; !first->is_labelled && i < COUNT_OF(label_forms); i++)
		if (!try_form(identities, first, label_forms[i]))
			return NULL;
	return identity->label;
}

void identities_release(struct identities *identities)
{
	intern_release(&identities->keys);
	vector_release(&identities->all);
	map_release(&identities->namesakes);
	arena_release(&identities->memory);
}
