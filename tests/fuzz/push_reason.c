/* The body of a server's refusal. What follows the input's first NUL stands for the credentials. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "push/reason.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *body = strndup((const char *)data, size);

	REQUIRE(body);
	const size_t used = strlen(body) + 1;
	char *credentials = used < size ? strndup((const char *)data + used, size - used) : NULL;
	const struct push_reason reason = push_reason_of(body, credentials);

	REQUIRE(strnlen(reason.text, sizeof(reason.text)) < sizeof(reason.text));
	/* Dots may be those of the ellipsis. */
	if (credentials && *credentials && !strchr(credentials, '.'))
		REQUIRE(!strstr(reason.text, credentials));
	free(credentials);
	free(body);
	return 0;
}
