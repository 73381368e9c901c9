/* A large binary of this machine, as the subject of a test. */
#pragma once

#include <stdio.h>

#include "unit.h"
#include "unwind/rule.h"

struct subject {
	struct rule_source source;
	struct mapping mapping; /* of the whole file, at address 0 */
	struct image *image;
	const struct image_part *text;
};

/* The state begins as the command that makes a compiler print the file's path. */
static inline int open_subject(void **state)
{
	struct subject *subject = calloc(1, sizeof(*subject));
	FILE *answer = popen(*state, "r"); /* NOLINT(cert-env33-c): the command is a constant */
	struct binary_store *binaries = binary_store_new(false);
	char path[4096];

	assert_non_null(fgets(path, sizeof(path), answer));
	assert_int_equal(pclose(answer), 0);
	path[strcspn(path, "\n")] = 0;
	subject->mapping.binary =
		binary_store_find(binaries, &(struct mapped_file){ .path = path });
	subject->image = binary_store_image(binaries, subject->mapping.binary);
	assert_non_null(subject->image);
	subject->source = (struct rule_source){ architecture_of(subject->image), binaries, false };
	subject->text = image_section(subject->image, ".text");
	*state = subject;
	return 0;
}

static inline int close_subject(void **state)
{
	struct subject *subject = *state;

	image_release(&subject->image);
	binary_store_free(subject->source.binaries);
	free(subject);
	return 0;
}

/* clang-format off */
#define TEST_ON(test, command) { #test ": " command, test, open_subject, close_subject, (char[]){ command } }
/* clang-format on */
