/* A program that has Python as a library. */
#include "burn.h"

void Py_Initialize(void);
int PyRun_SimpleString(const char *program);

DISTINCT static int run_script(void)
{
	return PyRun_SimpleString("def script():\n"
				  "    for _ in range(10000000): pass\n"
				  "script()\n");
}

int main(void)
{
	Py_Initialize();
	return run_script() != 0;
}
