/* The files in sysfs that give an event its scale and its unit. */
#include "event/count_unit.h"

#include <float.h>

#include "../unit/hybrid_machine.h"
#include "fuzz.h"

static char root[] = "/tmp/ringtap-fuzz-XXXXXX";
static char folder[64];

static void remove_machine(void)
{
	machine_remove(root);
}

/* The first byte chooses the file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const kinds[] = { "scale", "unit", "per-pkg", "snapshot" };
	struct count_unit count_unit;
	char path[PATH_MAX];

	if (!size)
		return 0;
	if (!*folder) {
		REQUIRE(machine_make(root) && !atexit(remove_machine));
		snprintf(folder, sizeof(folder), "%s/" PMU "imc_0", root);
	}
	snprintf(path, sizeof(path), "%s/events/fuzzed.%s", folder,
		 kinds[data[0] % COUNT_OF(kinds)]);
	FILE *file = fopen(path, "we");

	REQUIRE(file && fwrite(data + 1, 1, size - 1, file) == size - 1 && !fclose(file));
	struct ringtap_error *error = count_unit_read(&count_unit, folder, "fuzzed");

	REQUIRE(error ? ringtap_error_advice(error) != NULL
		      : count_unit.scale >= 0 && count_unit.scale <= FLT_MAX &&
				memchr(count_unit.unit, 0, sizeof(count_unit.unit)));
	ringtap_error_free(error);
	REQUIRE(!remove(path));
	return 0;
}
