/* It exports what a Python of an unknown version would. */
#include "burn.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these are Python's names. */
const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096];

DISTINCT void _PyEval_EvalFrameDefault(void)
{
	burn(200);
}
/* NOLINTEND(bugprone-reserved-identifier) */

int main(void)
{
	_PyEval_EvalFrameDefault();
	return 0;
}
