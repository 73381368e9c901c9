/*
 * Identities: which frames are of one function, and what to call each function so that it can be
 * told from its namesakes. Symbols and DWARF each give a description, and equal descriptions are
 * one function. One thread uses a set.
 */
#pragma once

#include <ringtap/sample.h>

#include "base/intern.h"

struct binary;

/* Its texts are interned. The members up to `variant` tell functions apart. */
struct description {
	const char *name;
	const char *signature; /* NULL unless a mangled name gives the parameters */
	uint64_t variant;      /* a hash of whatever else sets it apart, such as its file; or 0 */
	const char *file;
	uint32_t line;
};

/* Set `texts`, and leave the rest zero. */
struct identities {
	struct intern_table *texts;
	struct intern_table keys;
	VECTOR(struct identity *) all; /* by the number of their key */
	struct map namesakes;	       /* the key of a binary and a name -> their first function */
	struct arena memory;
};

/* These return NULL if memory ran out. `signature`, if not NULL, is shown where `from` has none. */
const struct ringtap_function *identities_find(struct identities *identities,
					       const struct binary *binary,
					       const struct description *from,
					       const char *signature);
/* The shortest label that no namesake found so far shares. It is interned. */
const char *identities_label(struct identities *identities,
			     const struct ringtap_function *function);
void identities_release(struct identities *identities);

/*
 * Describes the function behind a symbol. With `has_suffixes`, see suffix.h. Returns false if
 * memory ran out.
 */
MUST_CHECK bool describe_symbol(const char *symbol, bool has_suffixes, struct intern_table *texts,
				struct description *description);

static inline void description_vary(struct description *description, uint64_t by)
{
	description->variant = hash_u64(description->variant + 1) + by;
}
